defaults: [quantiles, _self_]

lr: 0.006
epochs: 6
batch_size: 128
