defaults: [history, _self_]

draws: 2
half_lives: []
