# What you set here wins over conf/, and null leaves the choice to conf/.
# You may add any key that `ridecast train --cfg job` prints, or that conf/config.yaml has under
# `compute`. `ridecast dvc exp run -S` reaches the keys that are listed here.

use: # a file's name in each folder of conf/
  experiment: null
  data: null
  split: null
  features: null
  model: null
  train: null

seed: null

data:
  path: data/raw/bike_hourly.csv
  target: null
  ceiling: null

forecast:
  horizon: null
  delay: null
  total: null
  models: null
  quantiles: null
  totals: null
  groups: null
  refuse_past: null

backtest:
  folds: null
  fold: null

split:
  valid: null
  test: null

model:
  hidden: null
  activation: null
  output: null
  members: null

train:
  loss: null
  optimizer: null
  lr: null
  momentum: null
  weight_decay: null
  epochs: null
  batch_size: null
  schedule: null
  dropout: null
  patience: null
