# @package _global_
# A reference network: 56-10-1, sigmoid, no biases, an update after every row.
defaults:
  - override /data: bike_with_codes
  - override /split: no_validation
  - override /features: reference
  - override /model: sigmoid
  - override /train: online
