# The bike table with its own codes for the calendar, which the well-known networks take as inputs.
defaults: [bike, _self_]

numbers: [yr, holiday, temp, hum, windspeed]
categories: [season, mnth, hr, weekday, weathersit]
known: [yr, holiday, temp, hum, windspeed, season, mnth, hr, weekday, weathersit]
