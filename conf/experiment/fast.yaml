# @package _global_
# The default forecaster with one network and fewer examples.
defaults:
  - override /features: history_fast
  - override /model: forecaster_fast
  - override /train: quantiles_fast
