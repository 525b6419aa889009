# A DVC project of its own, so that the main pipeline never runs it. See docs/blend.md.
stages:
  pretrain:
    cmd: python -m pretrain
    deps:
      - pretrain
      - ../src/ridecast/features/context
      - ../src/ridecast/features/windows.py
      - ../src/ridecast/models/pretrained_weights.py
      - ../src/ridecast/nn
    params:
      - conf/config.yaml:
    outs:
      - weights.npz
