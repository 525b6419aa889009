"""What a new project will forecast, settled and tried before any file is written."""

import json
import math
import textwrap
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from ridecast.config.defaults import default_settings
from ridecast.config.trees import Tree, as_literal
from ridecast.features.regions import find_region
from ridecast.ingest.cells import Cells
from ridecast.ingest.guessing.guess import Guess, guess
from ridecast.ingest.inspection import Inspection
from ridecast.series.grid import Grid
from ridecast.series.periods import FOLDS_IN_A_TABLE, split_periods, to_panel
from ridecast.series.quality import refuse_marker
from ridecast.series.rows import times_of
from ridecast.settings.data import DataSettings, TableOptions
from ridecast.settings.errors import quoted, some
from ridecast.settings.spans import spell

MOST_STEPS_AHEAD = 360  # by default: six hours of minutes

ALWAYS = {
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
WHERE_SET = {
    "count_rows": "each row is one event, and a step without any is 0",
    "duplicates": "of rows with the same series and time",
    "missing": "these stand for no value",
    "dates": "",
    "decimal": "",
    "encoding": "",
}
COVARIATES = ("numbers", "categories", "known")
ON_KNOWN = (
    "A covariate is past-only unless `known` lists it. List one only if you will have its values "
    "for the horizon when you forecast: a plan, a calendar or a weather forecast."
)


@dataclass(frozen=True)
class Outline:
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

        horizon = horizon or spell(grid.span(_steps_ahead(grid, times_of(table.rows).nunique())))
        values = {f"data.{key}": value for key, value in asdict(data).items()}
        settings = default_settings(values | {"forecast.horizon": horizon}, [])
        if country:
            find_region(country)  # which refuses an unknown one
        cuts = split_periods(to_panel(table, settings), settings)
        lengths = {f"split.{name}": spell(grid.span(len(cuts[name]))) for name in ("valid", "test")}
        return cls(
            replace(guessed, settings=data), inspection, {"forecast.horizon": horizon} | lengths
        )


def _steps_ahead(grid: Grid, times: int) -> int:
    """A day, or a week of days, or four longer steps; and less where the table is short."""
    usual = math.ceil(grid.per_day) if grid.is_subdaily else 7 if grid.is_daily else 4
    return max(min(usual, MOST_STEPS_AHEAD, times // FOLDS_IN_A_TABLE), 1)


def _unit(data: DataSettings) -> str:
    if data.count_rows:
        return f"{data.target[0]} per {data.step}"
    return some(data.target) if len(data.target) <= 2 else ""


def describe(outline: Outline) -> bytes:
    data, seen = outline.guess.settings, outline.inspection
    usual = DataSettings(path="", time=data.time, target=data.target)
    shown = ALWAYS | {k: v for k, v in WHERE_SET.items() if getattr(data, k) != getattr(usual, k)}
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
            lines += ["", *_comment(ON_KNOWN + _suggestion(outline.guess))]
        # JSON is YAML that is never taken for something else, as a bare NO or 010 is.
        value = json.dumps(as_literal(getattr(data, key)), ensure_ascii=False)
        lines += [f"{key}: {value} # {shown[key]}".removesuffix(" # ")]
    if outline.guess.unused:
        lines += ["", "# Not used:", *(f"#   {line}" for line in outline.guess.reasons)]
    return "\n".join([*lines, ""]).encode()


def _suggestion(guess: Guess) -> str:
    return f" Likely ones: {quoted(guess.likely_known)}." if guess.likely_known else ""


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent="# ", subsequent_indent="# ")
