defaults: [adam, _self_]

optimizer: sgd
lr: 0.03
