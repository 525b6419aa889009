# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.activation: sigmoid,tanh,relu,silu
      seed: range(3)
