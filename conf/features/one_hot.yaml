# The 56 columns of the well-known networks for this table.
one_hot: [season, weathersit, mnth, hr, weekday]
cyclical: []
standard: [temp, hum, windspeed]
as_is: [yr, holiday]
recent: []
windows: []
trend: false
center_target: true
fit_on_all_rows: false
