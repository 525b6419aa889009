# @package _global_
# The job of a usual scikit-learn sweep: 56-64-64-1, ReLU, Adam, 20 epochs, no early stop.
defaults:
  - override /data: bike_with_codes
  - override /split: by_rows
  - override /features: one_hot
  - override /model: mlp
  - override /train: adam
