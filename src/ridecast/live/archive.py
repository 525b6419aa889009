"""The archive of issued forecasts: a Parquet file for each, which is never changed again.

A file appears by one rename, under a name of its own. So neither a kill nor a second run can
damage or replace one, and no lock is needed.
"""

import secrets
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
lazy import pyarrow.parquet as pq

from ridecast.forecasting.predict import Forecast
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.live.turned_down import why_turned_down
from ridecast.models.distribution import value_names
from ridecast.series.grid import Grid
from ridecast.series.timezones import is_second_pass
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import RidecastError
from ridecast.system import paths
from ridecast.system.files import DAMAGE, replace_file, replacing

COMMAND, PIPELINE = "command", "pipeline"
ISSUE_COLUMNS = [
    "model_id",
    "issued_at",
    "issued_by",
    "trained_through",
    "expected_mae",
    "quantity",
]


class Issued(NamedTuple):
    """Archived forecasts, with times on the local clock."""

    issues: pd.DataFrame  # one row a forecast, oldest first: ISSUE_COLUMNS and `is_turned_down`
    rows: pd.DataFrame  # their rows, in which the column `issue` is a position in `issues`
    of_other_quantities: int  # the number of forecasts that were left out


def quantity_name(data: DataSettings, grid: Grid) -> str:
    """Name what is forecast, such as "rides by 1h". Scores never mix two quantities."""
    target = data.target[0] if len(data.target) == 1 else "several columns"
    return f"{'rows' if data.count_rows else target} by {grid}"


def add_to_archive(
    root: Path, model: TrainedModel, forecast: Forecast, issued_by: str = COMMAND
) -> None:
    folder, now = root / paths.ARCHIVE, datetime.now(UTC)
    values = value_names(model.settings.forecast.quantiles)
    rows = forecast.table[["series", "origin", "time", *values]].assign(
        model_id=model.stored.id,
        issued_at=now,
        issued_by=issued_by,
        trained_through=pd.Timestamp(model.ranges.last_time),
        expected_mae=forecast.facts["expected_error"]["mae"],
        quantity=quantity_name(model.settings.data, model.ranges.grid),
    )
    if not (folder / ".gitignore").exists():  # or a DVC experiment would commit and restore it
        replace_file(folder / ".gitignore", b"*\n")
    name = f"{rows['origin'].iloc[0]:%Y-%m-%d}_issued_{now:%Y%m%dT%H%M%SZ}_{secrets.token_hex(4)}"
    with replacing(folder / f"{name}.parquet") as new:
        pq.write_table(pa.Table.from_pandas(rows, preserve_index=False), new, compression="zstd")


def read_archive(root: Path, quantity: str, since: date = date.min) -> Issued | None:
    """Read the forecasts of a quantity. For an origin and a series, only the last issued counts.

    The pipeline issues a forecast before it knows whether its model becomes the champion. If the
    model was then turned down, that forecast counts only where there is no other.
    """
    files = [one for one in (root / paths.ARCHIVE).glob("[0-9]*.parquet") if one.name >= str(since)]
    every = list(map(_read_forecast, files))
    own = [(issue, rows) for issue, rows in every if issue["quantity"] == quantity]
    if not own:
        return None
    issues, tables = zip(*sorted(own, key=lambda one: one[0]["issued_at"]), strict=True)
    rows = pd.concat(tables, ignore_index=True).astype({"series": "category"})
    rows["issue"] = np.repeat(np.arange(len(tables)), list(map(len, tables)))
    is_turned_down = np.array(
        [
            one["issued_by"] == PIPELINE and bool(why_turned_down(root, one["model_id"]))
            for one in issues
        ]
    )
    rank = rows["issue"] - len(issues) * is_turned_down[rows["issue"]]
    counts = rank == rank.groupby([rows["origin"], rows["series"]]).transform("max")
    return Issued(
        pd.DataFrame(issues).assign(is_turned_down=is_turned_down),
        rows[counts],
        len(every) - len(own),
    )


def _read_forecast(file: Path) -> tuple[dict[str, str], pd.DataFrame]:
    try:
        table = pq.ParquetFile(file, read_dictionary=["model_id", "quantity"]).read()
        issue = {name: table[name][0].as_py() for name in ISSUE_COLUMNS}
        rows = table.select(["series", "origin", "time", *value_names(())]).to_pandas()
    except (*DAMAGE, IndexError) as error:
        cause = f"{file} cannot be read as a forecast ({error})"
        raise RidecastError(f"{cause}: move it out of the archive") from None
    rows["is_repeat"] = is_second_pass(rows["time"])
    return issue, rows.assign(**{n: rows[n].dt.tz_localize(None) for n in ("origin", "time")})
