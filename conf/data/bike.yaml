defaults: [table, _self_]

time: [dteday, hr]
target: [cnt]
unit: rides per hour
country: US-DC
numbers: [holiday, workingday, temp, atemp, hum, windspeed]
categories: [weathersit]
known: [holiday, workingday, temp, atemp, hum, windspeed, weathersit] # the rest are past-only
