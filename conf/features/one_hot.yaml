# The 56 columns of the well-known networks for this table.
defaults: [none, _self_]

one_hot: [season, weathersit, mnth, hr, weekday]
standard: [temp, hum, windspeed]
as_is: [yr, holiday]
center_target: true
