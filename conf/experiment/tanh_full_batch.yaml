# @package _global_
# A reference network: 56-5-1, tanh throughout, 100 updates on all rows at once.
defaults:
  - override /data: bike_with_codes
  - override /split: by_rows
  - override /features: reference
  - override /model: tanh
  - override /train: full_batch
