"""Choosing a new project's settings from its table, and writing them as commented YAML."""

import json
import textwrap
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from ridecast.config.defaults import default_settings
from ridecast.config.trees import Tree, as_literal
from ridecast.features.regions import find_region
from ridecast.ingest.cells import Cells
from ridecast.ingest.guessing.guess import Guess, guess
from ridecast.ingest.guessing.horizon import usual_steps_ahead
from ridecast.ingest.inspection import Inspection
from ridecast.series.periods import split_periods, to_panel
from ridecast.series.quality import refuse_marker
from ridecast.settings.data import DataSettings, TableOptions
from ridecast.settings.errors import quoted, some
from ridecast.settings.spans import spell

# The keys of the new data config, with their comments.
ALWAYS_WRITTEN = {
    "time": "",
    "step": "from one row of a series to the next",
    "target": "",
    "series": "the columns that tell series apart",
    "unit": "for the plots",
    "timezone": "such as Europe/Zurich, so that forecasts follow the clock changes",
    "country": "such as CH or US-DC, for its holidays",
    "absent": "or zero, if a step without a row had no demand",
    "numbers": "",
    "categories": "",
    "known": "",
}
WRITTEN_IF_SET = {
    "count_rows": "each row is one event, and a step without any is 0",
    "duplicates": "of rows with the same series and time",
    "missing": "these stand for no value",
    "dates": "",
    "decimal": "",
    "encoding": "",
}
COVARIATES = ("numbers", "categories", "known")
KNOWN_ADVICE = (
    "A covariate is past-only unless `known` lists it. List one only if you will have its values "
    "for the horizon when you forecast: a plan, a calendar or a weather forecast."
)


@dataclass(frozen=True)
class InitialSettings:
    """The settings that `ridecast init` chose for a table, tried on it before any is written."""

    guess: Guess
    inspection: Inspection
    lengths: Tree  # the horizon and the split, by their keys in params.yaml

    @classmethod
    def of(cls, files: list[Path], options: TableOptions, country: str, horizon: str) -> Self:
        cells = Cells.read(files, options)
        guessed = guess(cells, options)
        inspection, table = Inspection.of(cells, guessed.settings)
        refuse_marker(table, guessed.settings)
        grid = table.grid
        data = replace(guessed.settings, step=str(grid), absent=inspection.absent, country=country)
        data = replace(data, unit=_unit(data))

        horizon = horizon or spell(grid.span(usual_steps_ahead(table)))
        values = {f"data.{key}": value for key, value in asdict(data).items()}
        settings = default_settings(values | {"forecast.horizon": horizon}, [])
        if country:
            find_region(country)  # which refuses an unknown one
        cuts = split_periods(to_panel(table, settings), settings)
        lengths = {"forecast.horizon": horizon}
        for name in ("valid", "test"):
            lengths[f"split.{name}"] = spell(grid.span(len(cuts[name])))
        return cls(replace(guessed, settings=data), inspection, lengths)


def _unit(data: DataSettings) -> str:
    if data.count_rows:
        return f"{data.target[0]} per {data.step}"
    return some(data.target) if len(data.target) <= 2 else ""


def data_yaml(initial: InitialSettings) -> bytes:
    """Return the text of conf/data/own.yaml, which describes the user's table."""
    guessed, data, seen = initial.guess, initial.guess.settings, initial.inspection
    usual = DataSettings(path="", time=data.time, target=data.target)
    is_set = {key for key in WRITTEN_IF_SET if getattr(data, key) != getattr(usual, key)}
    shown = ALWAYS_WRITTEN | {key: note for key, note in WRITTEN_IF_SET.items() if key in is_set}
    for key in ("absent", *COVARIATES) if data.count_rows else ():
        del shown[key]
    lines = _comment(
        f"As `ridecast init` read the table: {seen.series:,} series from {seen.first[:10]} to "
        f"{seen.last[:10]}. After an edit, `ridecast inspect` shows the new reading. The horizon "
        "and the lengths of the split are in params.yaml."
    )
    lines += ["defaults: [table, _self_]", ""]
    for key in sorted(shown, key=lambda key: key in COVARIATES):
        if key == "known":
            hint = f" Likely ones: {quoted(guessed.likely_known)}." if guessed.likely_known else ""
            lines += ["", *_comment(KNOWN_ADVICE + hint)]
        # JSON is YAML that is never taken for something else, as a bare NO or 010 is.
        value = json.dumps(as_literal(getattr(data, key)), ensure_ascii=False)
        lines += [f"{key}: {value} # {shown[key]}".removesuffix(" # ")]
    if guessed.unused:
        lines += ["", "# Not used:", *(f"#   {line}" for line in guessed.reasons)]
    return "\n".join([*lines, ""]).encode()


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent="# ", subsequent_indent="# ")
