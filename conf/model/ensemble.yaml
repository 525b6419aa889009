defaults: [mlp, _self_]

activation: silu
output: log
members: 4
