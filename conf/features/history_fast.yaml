defaults: [history, _self_]

draws: 2
