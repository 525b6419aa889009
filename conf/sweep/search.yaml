# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      train.lr: tag(log, interval(0.0005, 0.03))
      train.weight_decay: tag(log, interval(0.01, 3))
      model.hidden: '[32],[32,32],[64,64],[128,64]'
      model.activation: relu,silu

search:
  trials: 40
