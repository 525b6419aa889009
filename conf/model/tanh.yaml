defaults: [mlp, _self_]

hidden: [5]
activation: tanh
output: tanh
init: fan_in
