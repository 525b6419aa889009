# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      train.epochs: 5,10,20,40,80
      seed: range(3)
