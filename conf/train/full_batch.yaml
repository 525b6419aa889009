defaults: [adam, _self_]

optimizer: sgd
momentum: 0.0
lr: 2.0
epochs: 100
batch_size: all
