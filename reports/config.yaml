use:
  experiment: null
  data: bike
  split: by_time
  features: history
  model: forecaster
  train: quantiles
seed: 0
data:
  time:
  - dteday
  - hr
  target:
  - cnt
  series: []
  known:
  - holiday
  - workingday
  - temp
  - atemp
  - hum
  - windspeed
  - weathersit
  timezone: ''
  step: ''
  count_rows: false
  duplicates: agree
  absent: ''
  missing: []
  dates: ''
  decimal: ''
  encoding: ''
  path: data/raw/bike_hourly.csv
  unit: rides per hour
  numbers:
  - holiday
  - workingday
  - temp
  - atemp
  - hum
  - windspeed
  categories:
  - weathersit
  country: US-DC
  attributes: []
  ceiling: null
forecast:
  horizon: 24h
  delay: 0h
  total: false
  models: []
  quantiles: []
  totals: ''
  groups: []
  refuse_past: false
split:
  valid: auto
  test: auto
backtest:
  folds: 3
  fold: auto
features:
  history: true
  draws: 6.0
  drift: 0.15
  blank: 0.1
  half_lives:
  - 7d
  - 50d
  one_hot: []
  cyclical: []
  standard: []
  as_is: []
  recent: []
  windows: []
  trend: false
  calendar: false
  center_target: false
  fit_on_all_rows: false
model:
  hidden:
  - 64
  - 64
  activation: relu
  output: identity
  bias: true
  init: he
  output_gain: 0.1
  dtype: float32
  members: 6
train:
  loss: quantiles
  huber_delta: 1.0
  quantile: 0.5
  optimizer: adamw
  momentum: 0.9
  epochs: 4
  batch_size: 256
  draws: 0
  schedule: cosine
  warmup: 0.05
  dropout: 0.0
  clip: 0.0
  patience: 0
  lr: 0.003
  weight_decay: 0.3
