# @package _global_
# Calendar and weather only, on the rows of tanh_full_batch.
defaults:
  - override /split: by_rows
  - override /features: calendar_weather
  - override /model: ensemble
  - override /train: poisson
