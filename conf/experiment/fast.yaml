# @package _global_
# One small network on fewer examples, with no other model blended in.
defaults:
  - override /features: history_fast
  - override /model: forecaster_fast
  - override /train: quantiles_fast

forecast:
  models: [network]
