# Every key, switched off, for the other files to start from.
history: false
draws: 0
drift: 0.0
blank: 0.0
half_lives: []
one_hot: []
cyclical: []
standard: []
as_is: []
recent: []
windows: []
trend: false
calendar: false
center_target: false
fit_on_all_rows: false
