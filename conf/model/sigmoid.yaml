defaults: [mlp, _self_]

hidden: [10]
activation: sigmoid
bias: false
init: fan_out
