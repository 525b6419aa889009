"""What a new project will forecast, settled and tried before any file is written."""

import math
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Self

from ridecast.base.data_settings import DataSettings, TableOptions
from ridecast.base.durations import spell
from ridecast.config.defaults import default_settings
from ridecast.config.trees import Tree
from ridecast.data.clock import DAY
from ridecast.data.findings import some
from ridecast.data.inference.guess import Guess, guess
from ridecast.data.inspection import Inspection
from ridecast.data.panel import Panel
from ridecast.data.quality import refuse_marker
from ridecast.data.reading.cells import Cells
from ridecast.data.splitting import FOLDS_IN_A_TABLE, periods
from ridecast.data.table import times_of
from ridecast.features.calendar import Calendar

MOST_STEPS_AHEAD = 360  # by default: six hours of minutes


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
        step = timedelta(seconds=inspection.step_seconds)
        data = replace(
            guessed.settings, step=spell(step), absent=inspection.absent, country=country
        )
        data = replace(data, unit=_unit(data))

        horizon = horizon or spell(step * _steps_ahead(step, times_of(table).nunique()))
        values = {f"data.{key}": value for key, value in asdict(data).items()}
        panel = Panel(table, default_settings(values | {"forecast.horizon": horizon}, []))
        Calendar.of(panel)  # which refuses an unknown country
        cuts = periods(panel)
        lengths = {f"split.{name}": spell(step * len(cuts[name])) for name in ("valid", "test")}
        return cls(
            replace(guessed, settings=data), inspection, {"forecast.horizon": horizon} | lengths
        )


def _steps_ahead(step: timedelta, times: int) -> int:
    """A day, or a week of days, or four longer steps; and less where the table is short."""
    usual = math.ceil(DAY / step) if step < DAY else 7 if step == DAY else 4
    return max(min(usual, MOST_STEPS_AHEAD, times // FOLDS_IN_A_TABLE), 1)


def _unit(data: DataSettings) -> str:
    if data.count_rows:
        return f"{data.target[0]} per {data.step}"
    return some(data.target) if len(data.target) <= 2 else ""
