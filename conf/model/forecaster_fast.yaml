defaults: [forecaster, _self_]

members: 1
