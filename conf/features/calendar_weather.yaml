defaults: [none, _self_]

one_hot: [hour_of_day, day_of_week, weathersit]
cyclical: [[hour_of_day, 24]]
standard: [temp, atemp, hum, windspeed]
as_is: [holiday, workingday]
recent: [weathersit] # streets stay wet after the rain
windows: [3h, 24h]
trend: true
