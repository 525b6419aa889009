defaults: [adam, _self_]

loss: poisson
lr: 0.01
weight_decay: 0.1
epochs: 30
schedule: cosine
warmup: 0.05
patience: 10
