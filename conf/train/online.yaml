defaults: [adam, _self_]

optimizer: sgd
momentum: 0.0
lr: 0.01
epochs: 5000
batch_size: 1
draws: 128
