use: {experiment: null, data: bike, split: by_time, features: calendar_weather, model: ensemble, 
    train: poisson}
seed: 0
data:
  path: data/raw/bike_hourly.csv
  time: [dteday, hr]
  target: [cnt]
  unit: rides per hour
  numbers: [yr, holiday, workingday, temp, atemp, hum, windspeed]
  categories: [season, mnth, hr, weekday, weathersit]
split: {valid: 60d, test: 21d}
features:
  one_hot: [hour_of_day, day_of_week, weathersit]
  cyclical:
  - [hour_of_day, 24.0]
  standard: [temp, atemp, hum, windspeed]
  as_is: [holiday, workingday]
  recent: [weathersit]
  windows: [3h, 24h]
  trend: true
  center_target: false
  fit_on_all_rows: false
model:
  hidden: [64, 64]
  activation: relu
  output: log
  bias: true
  init: he
  dtype: float32
  members: 4
train: {loss: poisson, huber_delta: 1.0, quantile: 0.5, optimizer: adamw, momentum: 0.9, epochs: 30, 
    batch_size: 256, draws: 0, schedule: cosine, warmup: 0.05, dropout: 0.0, clip: 0.0, patience: 10,
  lr: 0.01, weight_decay: 0.1}
