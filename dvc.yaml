# Each stage depends on the code it imports and on its own keys of the resolved config. One that
# needs every key names the file, which keeps dvc.lock short and DVC quick.
# `persist` keeps the last good result when a stage fails: DVC would delete it beforehand.
stages:
  config:
    cmd: ridecast stage config
    deps:
      - conf
      - src/ridecast/config
      - src/ridecast/nn/settings.py
      - src/ridecast/project/stages/config.py
      - src/ridecast/settings
      - src/ridecast/system/files.py
      - src/ridecast/system/paths.py
      - params.yaml
    outs:
      - reports/config.yaml: {cache: false, persist: true}

  ingest:
    cmd: ridecast stage ingest
    deps:
      - ${data.path}
      - src/ridecast/config/resolved.py
      - src/ridecast/config/trees.py
      - src/ridecast/config/validation.py
      - src/ridecast/ingest
      - src/ridecast/project/stages/ingest.py
      - src/ridecast/report/readings.py
      - src/ridecast/series
      - src/ridecast/settings
      - src/ridecast/system/files.py
      - src/ridecast/system/paths.py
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
      - src/ridecast/config/resolved.py
      - src/ridecast/config/trees.py
      - src/ridecast/config/validation.py
      - src/ridecast/features
      - src/ridecast/forecasting/blend.py
      - src/ridecast/forecasting/model_file.py
      - src/ridecast/forecasting/prepared.py
      - src/ridecast/forecasting/quantities/dependence.py
      - src/ridecast/forecasting/quantities/groups.py
      - src/ridecast/forecasting/quantities/recent_demand.py
      - src/ridecast/forecasting/quantities/sale_pattern.py
      - src/ridecast/models
      - src/ridecast/nn
      - src/ridecast/project/stages/features.py
      - src/ridecast/series
      - src/ridecast/settings
      - src/ridecast/system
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
      - src/ridecast/config/resolved.py
      - src/ridecast/config/trees.py
      - src/ridecast/config/validation.py
      - src/ridecast/features
      - src/ridecast/project/stages/split.py
      - src/ridecast/series
      - src/ridecast/settings
      - src/ridecast/system
    params:
      - reports/config.yaml: [forecast, split, backtest]
    outs:
      - data/prepared/split

  train:
    cmd: ridecast stage train
    deps:
      - data/prepared/features
      - data/prepared/split
      - src/ridecast/config/resolved.py
      - src/ridecast/config/trees.py
      - src/ridecast/config/validation.py
      - src/ridecast/display/notebook.py
      - src/ridecast/display/summaries.py
      - src/ridecast/display/wording.py
      - src/ridecast/features
      - src/ridecast/forecasting/blend.py
      - src/ridecast/forecasting/calibration.py
      - src/ridecast/forecasting/evaluation.py
      - src/ridecast/forecasting/holdout.py
      - src/ridecast/forecasting/model_file.py
      - src/ridecast/forecasting/prepared.py
      - src/ridecast/forecasting/quantities/dependence.py
      - src/ridecast/forecasting/quantities/groups.py
      - src/ridecast/forecasting/quantities/held_out_rows.py
      - src/ridecast/forecasting/quantities/intermittency.py
      - src/ridecast/forecasting/quantities/interval_factors.py
      - src/ridecast/forecasting/quantities/quantity.py
      - src/ridecast/forecasting/quantities/recent_demand.py
      - src/ridecast/forecasting/quantities/reconciliation.py
      - src/ridecast/forecasting/quantities/sale_pattern.py
      - src/ridecast/forecasting/trained_model.py
      - src/ridecast/models
      - src/ridecast/nn
      - src/ridecast/project/stages/train.py
      - src/ridecast/report/terminal.py
      - src/ridecast/series
      - src/ridecast/settings
      - src/ridecast/system
      - uv.lock
      - reports/config.yaml
    outs:
      - models/evaluated: {persist: true}

  evaluate:
    cmd: ridecast stage evaluate
    deps:
      - data/prepared/features
      - data/prepared/split
      - models/evaluated
      - src/ridecast/config/params.py
      - src/ridecast/config/resolved.py
      - src/ridecast/config/trees.py
      - src/ridecast/config/validation.py
      - src/ridecast/display/notebook.py
      - src/ridecast/display/plot_style.py
      - src/ridecast/display/summaries.py
      - src/ridecast/display/wording.py
      - src/ridecast/features
      - src/ridecast/forecasting/blend.py
      - src/ridecast/forecasting/calibration.py
      - src/ridecast/forecasting/evaluation.py
      - src/ridecast/forecasting/holdout.py
      - src/ridecast/forecasting/model_file.py
      - src/ridecast/forecasting/prepared.py
      - src/ridecast/forecasting/quantities/dependence.py
      - src/ridecast/forecasting/quantities/groups.py
      - src/ridecast/forecasting/quantities/held_out_rows.py
      - src/ridecast/forecasting/quantities/intermittency.py
      - src/ridecast/forecasting/quantities/interval_factors.py
      - src/ridecast/forecasting/quantities/quantity.py
      - src/ridecast/forecasting/quantities/recent_demand.py
      - src/ridecast/forecasting/quantities/reconciliation.py
      - src/ridecast/forecasting/quantities/sale_pattern.py
      - src/ridecast/forecasting/trained_model.py
      - src/ridecast/models
      - src/ridecast/nn
      - src/ridecast/project/stages/evaluate.py
      - src/ridecast/report/csv_files.py
      - src/ridecast/report/run_figures.py
      - src/ridecast/report/terminal.py
      - src/ridecast/series
      - src/ridecast/settings
      - src/ridecast/system
      - src/ridecast/tracking
      - uv.lock
    outs:
      - reports/plots: {persist: true}
    metrics:
      - reports/metrics.json: {cache: false, persist: true}

  backtest:
    cmd: ridecast stage backtest
    deps:
      - data/prepared/table.parquet
      - src/ridecast/config
      - src/ridecast/display/notebook.py
      - src/ridecast/display/plot_style.py
      - src/ridecast/display/plots.py
      - src/ridecast/display/shown_figure.py
      - src/ridecast/display/summaries.py
      - src/ridecast/display/wording.py
      - src/ridecast/features
      - src/ridecast/forecasting
      - src/ridecast/ingest/cells.py
      - src/ridecast/ingest/columns.py
      - src/ridecast/ingest/formats
      - src/ridecast/ingest/future.py
      - src/ridecast/ingest/offsets.py
      - src/ridecast/ingest/row_times.py
      - src/ridecast/ingest/values
      - src/ridecast/models
      - src/ridecast/nn
      - src/ridecast/project/stages/backtest.py
      - src/ridecast/report/csv_files.py
      - src/ridecast/report/deliver.py
      - src/ridecast/report/terminal.py
      - src/ridecast/series
      - src/ridecast/settings
      - src/ridecast/sweeps/cluster.py
      - src/ridecast/sweeps/folds.py
      - src/ridecast/sweeps/pools.py
      - src/ridecast/system
      - uv.lock
      - reports/config.yaml
    outs:
      - data/prepared/backtest: {persist: true}
      - reports/backtest.csv: {persist: true}
      - reports/backtest_breakdown.csv: {persist: true}
      - reports/backtest_totals.csv: {persist: true}
    metrics:
      - reports/backtest.json: {cache: false, persist: true}

  refit:
    cmd: ridecast stage refit
    deps:
      - data/prepared/table.parquet
      - data/prepared/example.parquet
      - src/ridecast/api.py
      - src/ridecast/config/resolved.py
      - src/ridecast/config/trees.py
      - src/ridecast/config/validation.py
      - src/ridecast/display/notebook.py
      - src/ridecast/display/summaries.py
      - src/ridecast/display/wording.py
      - src/ridecast/features
      - src/ridecast/forecasting
      - src/ridecast/ingest
      - src/ridecast/models
      - src/ridecast/nn
      - src/ridecast/project/stages/refit.py
      - src/ridecast/series
      - src/ridecast/settings
      - src/ridecast/system
      - src/ridecast/tracking/packaging.py
      - src/ridecast/tracking/ridecast_loader.py
      - uv.lock
      - reports/config.yaml
    outs:
      - models/final: {persist: true}

  forecast:
    cmd: ridecast stage forecast
    deps:
      - data/prepared/table.parquet
      - models/final
      - src/ridecast/config/params.py
      - src/ridecast/config/trees.py
      - src/ridecast/display/notebook.py
      - src/ridecast/display/plot_style.py
      - src/ridecast/display/plots.py
      - src/ridecast/display/shown_figure.py
      - src/ridecast/display/summaries.py
      - src/ridecast/display/wording.py
      - src/ridecast/features
      - src/ridecast/forecasting
      - src/ridecast/ingest/cells.py
      - src/ridecast/ingest/columns.py
      - src/ridecast/ingest/formats
      - src/ridecast/ingest/future.py
      - src/ridecast/ingest/offsets.py
      - src/ridecast/ingest/row_times.py
      - src/ridecast/ingest/values
      - src/ridecast/live/archive.py
      - src/ridecast/live/turned_down.py
      - src/ridecast/models
      - src/ridecast/nn
      - src/ridecast/project/issuing.py
      - src/ridecast/project/stages/forecast.py
      - src/ridecast/report/csv_files.py
      - src/ridecast/report/deliver.py
      - src/ridecast/report/sums.py
      - src/ridecast/report/terminal.py
      - src/ridecast/series
      - src/ridecast/settings
      - src/ridecast/sweeps/cluster.py
      - src/ridecast/system
      - uv.lock
    outs:
      - data/prepared/forecast: {persist: true}
      - reports/forecast.csv: {persist: true}
      - reports/forecast.json: {persist: true}
      - reports/totals.csv: {persist: true}

  report:
    cmd: ridecast stage report
    deps:
      - data/prepared/backtest
      - data/prepared/forecast
      - data/prepared/table.parquet
      - models/evaluated
      - models/final
      - reports/config.yaml
      - reports/findings.json
      - reports/metrics.json
      - src/ridecast/config/composer.py
      - src/ridecast/config/hydra_internals.py
      - src/ridecast/config/overrides.py
      - src/ridecast/config/params.py
      - src/ridecast/config/plan.py
      - src/ridecast/config/resolved.py
      - src/ridecast/config/trees.py
      - src/ridecast/config/validation.py
      - src/ridecast/display/notebook.py
      - src/ridecast/display/plot_style.py
      - src/ridecast/display/plots.py
      - src/ridecast/display/shown_figure.py
      - src/ridecast/display/summaries.py
      - src/ridecast/display/wording.py
      - src/ridecast/features
      - src/ridecast/forecasting
      - src/ridecast/ingest/cells.py
      - src/ridecast/ingest/columns.py
      - src/ridecast/ingest/formats
      - src/ridecast/ingest/future.py
      - src/ridecast/ingest/guessing/column_kinds.py
      - src/ridecast/ingest/guessing/known_columns.py
      - src/ridecast/ingest/guessing/time_columns.py
      - src/ridecast/ingest/inspection.py
      - src/ridecast/ingest/offsets.py
      - src/ridecast/ingest/read.py
      - src/ridecast/ingest/row_times.py
      - src/ridecast/ingest/schedules.py
      - src/ridecast/ingest/target_parts.py
      - src/ridecast/ingest/values
      - src/ridecast/live/archive.py
      - src/ridecast/live/scores.py
      - src/ridecast/live/status.py
      - src/ridecast/live/turned_down.py
      - src/ridecast/models
      - src/ridecast/nn
      - src/ridecast/project/challenge.py
      - src/ridecast/project/champion.py
      - src/ridecast/project/stages/report.py
      - src/ridecast/report
      - src/ridecast/series
      - src/ridecast/settings
      - src/ridecast/sweeps/cluster.py
      - src/ridecast/sweeps/folds.py
      - src/ridecast/sweeps/pools.py
      - src/ridecast/system
      - src/ridecast/tracking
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
