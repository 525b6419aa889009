defaults:
  - _self_
  - override hydra/launcher: joblib

csv: ???
store: ???
hidden: [64, 64]
batch_size: 256
lr: 0.001
seed: 0

hydra:
  launcher:
    n_jobs: -1
