# Each stage depends on the code it imports and on its own keys of the resolved config. One that
# needs every key names the file, which keeps dvc.lock short and DVC quick.
# `persist` keeps the last good result when a stage fails: DVC would delete it beforehand.
stages:
  version:
    cmd: ridecast stage version
    always_changed: true
    outs:
      - reports/version.txt:
          cache: false
  config:
    cmd: ridecast stage config
    deps:
      - conf
      - params.yaml
      - reports/version.txt
    outs:
      - reports/config.yaml: {cache: false, persist: true}

  ingest:
    cmd: ridecast stage ingest
    deps:
      - ${data.path}
      - reports/version.txt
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
      - reports/version.txt
    params:
      - reports/config.yaml: [data, forecast, split, backtest, features]
    outs:
      - data/prepared/features

  split:
    cmd: ridecast stage split
    deps:
      - data/prepared/table.parquet
      - data/prepared/features
      - reports/version.txt
    params:
      - reports/config.yaml: [forecast, split, backtest]
    outs:
      - data/prepared/split

  train:
    cmd: ridecast stage train
    deps:
      - data/prepared/split
      - reports/config.yaml
      - reports/version.txt
    outs:
      - models/evaluated: {persist: true}

  evaluate:
    cmd: ridecast stage evaluate
    deps:
      - data/prepared/split
      - models/evaluated
      - reports/version.txt
    outs:
      - reports/plots: {persist: true}
    metrics:
      - reports/metrics.json: {cache: false, persist: true}

  backtest:
    cmd: ridecast stage backtest
    deps:
      - data/prepared/table.parquet
      - reports/config.yaml
      - reports/version.txt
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
      - reports/config.yaml
      - reports/version.txt
    outs:
      - models/final: {persist: true}

  forecast:
    cmd: ridecast stage forecast
    deps:
      - data/prepared/table.parquet
      - models/final
      - reports/version.txt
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
      - reports/version.txt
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
