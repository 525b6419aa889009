hidden: [64, 64]
activation: relu
output: identity
bias: true
init: he
output_gain: 1.0
members: 1
dtype: float32
