# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      train.lr: 0.001,0.003,0.01,0.03
      seed: range(3)
