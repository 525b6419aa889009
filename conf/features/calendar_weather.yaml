defaults: [none, _self_]

one_hot: [hour_of_day, weathersit]
standard: [temp, atemp, hum, windspeed]
as_is: [holiday, workingday]
recent: [weathersit, temp, hum] # streets stay wet after the rain
windows: [2h, 6h, 24h]
trend: true
calendar: true
