defaults: [mlp, _self_]

output: log
members: 4
