path: ??? # set in params.yaml, where DVC can see which file to watch
time: [dteday, hr]
target: [cnt]
unit: rides per hour
numbers: [yr, holiday, workingday, temp, atemp, hum, windspeed]
categories: [season, mnth, hr, weekday, weathersit]
