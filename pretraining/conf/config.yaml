defaults:
  - _self_
  - override hydra/job_logging: none

seed: 0
out: weights.npz

rows: 131072 # that are simulated anew for each epoch
validation_rows: 65536

model:
  hidden: [384, 384, 384]
  activation: relu
  output_gain: 0.1 # it starts from the first forecast

lr: 0.0015
weight_decay: 0.05
train:
  loss: quantiles
  epochs: 240
  batch_size: 1024
  schedule: linear
  warmup: 0.02
  clip: 1.0

hydra:
  output_subdir: null
  run: {dir: outputs}
  sweep: {dir: outputs}
