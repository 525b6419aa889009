"""Scoring the archived forecasts against the actuals that have arrived since."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ridecast.live.archive import Issued, quantity_name, read_archive
from ridecast.live.status import UNKNOWN, judge
from ridecast.models.baselines import baselines_for
from ridecast.models.distribution import LEVELS, value_names
from ridecast.models.metrics import Errors, naive_errors
from ridecast.models.protocol import FitContext
from ridecast.series.grid import Grid
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.settings.errors import counted
from ridecast.settings.run import Settings

METRICS = ("mae", "bias", *(f"coverage_{level}" for level in LEVELS))


@dataclass(frozen=True)
class Scores:
    overall: dict[str, Any]  # with the status. A metric is None while no row has an actual
    notes: list[str]
    by_day: pd.DataFrame
    by_series: pd.DataFrame
    grid: Grid


def score_archive(
    root: Path, panel: Panel, settings: Settings, since: date = date.min
) -> Scores | None:
    """Score a project's archive, or return None if it has no forecast of this table's quantity."""
    issued = read_archive(root, quantity_name(settings.data, panel.grid), since)
    return score_issued(issued, panel, settings) if issued else None


def score_issued(issued: Issued, panel: Panel, settings: Settings) -> Scores:
    """Score each series' rows by the actuals as they are now, late and revised ones too."""
    rows, issues = _with_actuals(issued.rows, panel), issued.issues
    notes = list(_notes(rows, issued))
    overall: dict[str, Any] = {"origins": rows["origin"].nunique(), "rows": len(rows)}
    if rows.empty:
        reason = (
            f"No forecast has an actual yet: the table ends at {panel.grid.time(panel.end - 1)}."
        )
        if not (names := issued.rows["series"]).isin(panel.series).any():
            reason = f"The table has none of the series forecast, such as {names.iloc[0]!r}."
        unscored: dict[str, Any] = dict.fromkeys([*METRICS, "expected_mae"]) | {"baselines": {}}
        by_day, by_series = (
            pd.DataFrame(columns=[name, "rows", *METRICS]) for name in ("day", "series")
        )
        return Scores(
            overall | unscored | {"status": UNKNOWN, "reason": reason},
            notes,
            by_day,
            by_series,
            panel.grid,
        )

    series, actual = rows["place"].to_numpy(), rows["actual"].to_numpy()
    values = {name: rows[name].to_numpy() for name in value_names(())}
    errors = Errors(actual, values["forecast"], values, naive_errors(panel, panel.end)[series])
    queries = Queries.of(panel, series, *(panel.grid.floor(rows[n]) for n in ("origin", "time")))
    titles, rivals = {}, {}
    for kind, title, forecast in _baselines(panel, queries, settings):
        titles[kind], rivals[kind] = title, Errors(actual, forecast)
    if not rivals:
        notes += ["There are no baselines, as the table has no rows before the first forecast."]
    expected = pd.Series(issues["expected_mae"].to_numpy()[rows["issue"]])

    def by(name: str, groups: Any) -> pd.DataFrame:
        table = errors.scores_by(groups, *METRICS)
        table["expected_mae"] = expected.groupby(groups).mean()
        for kind, rival in rivals.items():
            table[f"mae_{kind}"] = rival.scores_by(groups, "mae")["mae"]
        return table.reset_index(names=name)

    overall |= {"from": rows["time"].min().isoformat(), "to": rows["time"].max().isoformat()}
    overall |= errors.scores(*METRICS) | {"expected_mae": float(expected.mean())}
    overall["baselines"] = {
        kind: {"title": titles[kind]} | one.scores("mae", "bias") for kind, one in rivals.items()
    }
    overall |= judge(rows, issues, panel)._asdict()
    days = rows["time"].dt.normalize().to_numpy()
    return Scores(overall, notes, by("day", days), by("series", rows["series"].array), panel.grid)


def _with_actuals(rows: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """Keep the rows that have an actual, and add it and the series' `place` in the panel."""
    names, steps = rows["series"].cat, panel.grid.floor(rows["time"])
    places = pd.Index(panel.series).get_indexer(names.categories)[names.codes]
    is_due = (places >= 0) & (steps >= 0) & (steps < panel.end)  # groups have no place
    rows, steps = rows[is_due].assign(place=places[is_due], actual=np.nan), steps[is_due]
    if len(rows):
        rows["actual"] = panel.actuals(places[is_due], steps, rows["is_repeat"].to_numpy())
    return rows.dropna(subset="actual")


def _baselines(
    panel: Panel, queries: Queries, settings: Settings
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Yield each baseline's kind, title and forecasts, if the table starts before the archive."""
    first = int(queries.origins.min())
    if np.count_nonzero(panel.observed < first - panel.delay) < 2:
        return
    past, seen = panel.known_at(first), set()
    for kind in baselines_for(past):
        baseline = kind.fit(past, FitContext(settings))
        if baseline.description not in seen:  # the season found may make two of them the same
            seen.add(baseline.description)
            yield baseline.kind, baseline.description, baseline.predict(panel, queries).median


def _notes(rows: pd.DataFrame, issued: Issued) -> Iterator[str]:
    if seen := np.count_nonzero(
        rows["time"] <= issued.issues["trained_through"].to_numpy()[rows["issue"]]
    ):
        yield (
            f"{counted(seen, 'scored row')} came from a model that had been trained on them, "
            "which flatters the scores."
        )
    if others := issued.of_other_quantities:
        yield f"Left out {counted(others, 'forecast')} of another target or step."
