"""How the model was trained, and how to make this page again."""

from collections.abc import Iterator

import pandas as pd

from ridecast.report.page.blocks import Block, Code, Group, Items, Table, Text
from ridecast.report.page.charts import Chart, Trace
from ridecast.report.page.pipeline_outputs import Evidence
from ridecast.report.page.words import amount, period
from ridecast.series.periods import split_periods
from ridecast.settings.errors import counted
from ridecast.system.installed import release, source_hash

PARTS = {"train": "Training", "valid": "Validation", "test": "Test"}


def training(evidence: Evidence) -> Iterator[Block]:
    model, grid = evidence.evaluated, evidence.panel.grid
    curves = model.models[0].training_curves
    assert curves
    train, valid = (
        pd.Series(curve, range(1, len(curve) + 1), float)
        for curve in (curves.train_loss, curves.valid_loss)
    )
    text = f"{model.models[0].description} trained for {counted(len(train), 'epoch')}."
    traces = [Trace("training", "forecast", train)]
    if len(valid):
        text += f" The validation loss was lowest in epoch {valid.idxmin()}"
        text += "." if model.settings.train.patience else ", and the last weights are kept."
        traces += [Trace("validation", "other", valid)]
        if model.settings.features.history and valid.iloc[-1] < train.iloc[-1]:
            text += " The training loss lies above it, as its examples are made harder on purpose."
    if [one.kind for one in evidence.final.models] == [one.kind for one in model.models]:
        yield Text(f"{text} The model that forecasts was then trained alike on all rows.")
    else:
        titles = " and ".join(one.title for one in evidence.final.models)
        yield Text(f"The forecast and the backtest are by {titles}. Apart from those, {text}")
    yield Chart.of(f"The {model.settings.train.loss} loss on the scaled target", traces, "epoch")
    errors = {name: evidence.metrics[name]["mae"] for name in PARTS if name in evidence.metrics}
    rows = [
        [PARTS[name], amount(errors[name]), period(grid.time(steps[0]), grid.time(steps[-1]))]
        for name, steps in split_periods(evidence.panel, evidence.settings).items()
    ]
    yield Table(
        "That one model in each period. Unlike the backtest's, it is never trained anew",
        ["", "Error", ""],
        rows,
        list(errors.values()),
    )


def provenance(evidence: Evidence) -> list[Block]:
    facts, data = evidence.forecast.facts, evidence.settings.data
    items = [
        ("Table", data.path),
        ("Hash of its values", facts["data_hash"]),
        ("Model", facts["model_id"]),
        ("Code", f"ridecast {release()}, source {source_hash()[:12]}"),
    ]
    again = "With that table, that code and the settings below, this makes the same page:"
    settings = Group([Code(evidence.config)], "All settings")
    return [Items(items), Text(again), Code("ridecast repro --force report"), settings]
