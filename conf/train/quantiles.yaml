defaults: [adam, _self_]

loss: quantiles
lr: 0.003
weight_decay: 0.3
epochs: 4
schedule: cosine
warmup: 0.05
