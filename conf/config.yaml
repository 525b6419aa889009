# Later entries win: the groups, a preset, the values set in params.yaml, then the command line.
defaults:
  - _self_
  - data: bike
  - split: by_time
  - features: history
  - model: forecaster
  - train: quantiles
  - experiment: null
  - sweep: null
  - params
  - override hydra/job_logging: none

seed: 0

forecast:
  horizon: 24h
  delay: 0h # how long an actual takes to arrive
  total: false # whether to add the sum of all series
  models: [] # those to blend; none named is [network, pretrained, linear]
  quantiles: [] # to add as columns, such as [0.5, 0.9]
  totals: "" # the length of each total, such as 7d; by default the horizon
  groups: [] # columns whose groups of series get forecasts, such as [store, brand]
  refuse_past: false # whether a horizon that is already over is an error, as in a daily job

backtest:
  folds: 3
  fold: auto # the length of each

compute:
  workers: 0 # processes that train a sweep or a backtest; 0 is one a core
  memory_mb: 1000 # for the stacks that all workers hold at one time
  scheduler: "" # a Dask scheduler's address, to train on its workers

search: # for a sweep with an interval(...) or a budget
  trials: 0
  seconds: 0
  parallel: 8 # trials proposed together; results depend on it, and not on the number of cores
  prune: true

hydra: # where Hydra runs the jobs itself, it keeps no logs of its own: the record is in MLflow
  output_subdir: null
  run: {dir: outputs/hydra}
  sweep: {dir: outputs/hydra}
