hidden: [64, 64]
activation: relu
output: identity
bias: true
init: he
members: 1
dtype: float32
