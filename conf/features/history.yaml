# Past demand, the calendar and every covariate of `data`. It names no column, so it suits any table.
defaults: [none, _self_]

history: true
draws: 6
drift: 0.15
blank: 0.1
half_lives: [7d, 50d]
