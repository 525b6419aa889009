# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      train.momentum: 0.0,0.5,0.9,0.97
      seed: range(3)
