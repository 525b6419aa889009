# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.hidden: '[8],[32],[32,32],[64,64],[128,128]'
      seed: range(3)
