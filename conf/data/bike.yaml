path: ??? # set in params.yaml, where DVC can see which file to watch
time: [dteday, hr]
target: [cnt]
series: ""
unit: rides per hour
numbers: [holiday, workingday, temp, atemp, hum, windspeed]
categories: [weathersit]
known: [holiday, workingday, temp, atemp, hum, windspeed, weathersit] # the rest are past-only
timezone: "" # needed only where the hour that clocks repeat has two rows, or times have offsets
country: US-DC
