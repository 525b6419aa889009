# Each stage depends on the code it imports and on its own keys of the resolved config. One that
# needs every key names the file, which keeps dvc.lock short and DVC quick.
# `persist` keeps the last good result when a stage fails: DVC would delete it beforehand.
stages:
  config:
    cmd: ridecast stage config
    deps:
      - conf
      - src/ridecast/base
      - src/ridecast/config
      - src/ridecast/nn/settings.py
      - src/ridecast/stages/config.py
      - params.yaml
    outs:
      - reports/config.yaml: {cache: false, persist: true}

  ingest:
    cmd: ridecast stage ingest
    deps:
      - ${data.path}
      - src/ridecast/base
      - src/ridecast/config
      - src/ridecast/data
      - src/ridecast/reporting/readings.py
      - src/ridecast/stages/ingest.py
      - uv.lock
    params:
      - reports/config.yaml: [data]
    outs:
      - data/prepared/table.parquet
      - data/prepared/example.parquet
      - reports/findings.json: {cache: false}

  features:
    cmd: ridecast stage features
    deps:
      - data/prepared/table.parquet
      - src/ridecast/base
      - src/ridecast/config
      - src/ridecast/data
      - src/ridecast/features
      - src/ridecast/stages/features.py
      - uv.lock
    params:
      - reports/config.yaml: [data, forecast, split, backtest, features]
    outs:
      - data/prepared/features

  split:
    cmd: ridecast stage split
    deps:
      - data/prepared/table.parquet
      - data/prepared/features
      - src/ridecast/base
      - src/ridecast/config
      - src/ridecast/data
      - src/ridecast/features
      - src/ridecast/stages/split.py
    params:
      - reports/config.yaml: [forecast, split, backtest]
    outs:
      - data/prepared/split

  train:
    cmd: ridecast stage train
    deps:
      - data/prepared/split
      - src/ridecast/base
      - src/ridecast/config
      - src/ridecast/data
      - src/ridecast/features
      - src/ridecast/forecasting
      - src/ridecast/nn
      - src/ridecast/reporting/terminal.py
      - src/ridecast/stages/train.py
      - uv.lock
      - reports/config.yaml
    outs:
      - models/evaluated: {persist: true}

  evaluate:
    cmd: ridecast stage evaluate
    deps:
      - data/prepared/split
      - models/evaluated
      - src/ridecast
      - uv.lock
    outs:
      - reports/plots: {persist: true}
    metrics:
      - reports/metrics.json: {cache: false, persist: true}

  backtest:
    cmd: ridecast stage backtest
    deps:
      - data/prepared/table.parquet
      - src/ridecast
      - uv.lock
      - reports/config.yaml
    outs:
      - reports/backtest.csv: {persist: true}
      - reports/backtest_breakdown.csv: {persist: true}
    metrics:
      - reports/backtest.json: {cache: false, persist: true}

  refit:
    cmd: ridecast stage refit
    deps:
      - data/prepared/table.parquet
      - data/prepared/example.parquet
      - src/ridecast
      - uv.lock
      - reports/config.yaml
    outs:
      - models/final: {persist: true}

  forecast:
    cmd: ridecast stage forecast
    deps:
      - data/prepared/table.parquet
      - models/final
      - src/ridecast
      - uv.lock
    outs:
      - reports/forecast.csv: {persist: true}
      - reports/forecast.json: {persist: true}

  report:
    cmd: ridecast stage report
    deps:
      - data/prepared/table.parquet
      - models/evaluated
      - models/final
      - reports/backtest.csv
      - reports/backtest.json
      - reports/backtest_breakdown.csv
      - reports/config.yaml
      - reports/findings.json
      - reports/forecast.csv
      - reports/forecast.json
      - reports/metrics.json
      - src/ridecast
      - uv.lock
    outs:
      - reports/report.html: {persist: true}

params:
  - params.yaml
  - reports/config.yaml

plots:
  - Loss:
      x: epoch
      y:
        reports/plots/loss.csv: [training, validation]
      y_label: loss
  - Test error:
      x: day
      x_label: day of the test period
      y:
        reports/plots/test_error.csv: mae
      y_label: mean absolute error
  - reports/plots/data.png
  - reports/plots/loss.png
  - reports/plots/prediction.png
