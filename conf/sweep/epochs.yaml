# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      train.epochs: 1,2,4,8,16
      seed: range(3)
