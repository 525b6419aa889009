defaults: [mlp, _self_]

members: 6
output_gain: 0.1 # it starts from the usual value
