"""How far off the backtest was for each series, each group, and all series together."""

import numpy as np
import pandas as pd

from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.sums import ALL


def past_errors(outputs: PipelineOutputs, parts: list[str]) -> pd.DataFrame:
    """Return a row for each name that has an actual in the backtest. ALL is the sum of `parts`.

    `mae` is the error of one step, and `total_mae` that of the expected sum over a whole horizon.
    `share` and `total_share` are those errors over the size of the actuals.
    """
    rows, grid = outputs.backtest_rows, outputs.panel.grid
    leads = pd.Series(grid.floor(rows["time"]) - grid.floor(rows["origin"]) + 1)
    is_whole = leads.groupby(rows["origin"]).transform("max") == outputs.panel.horizon
    rows = rows[["series", "origin", "time", "actual", "forecast", "mean"]].assign(whole=is_whole)
    rows = rows[rows["actual"].notna()]

    by_step = rows[rows["series"].isin(parts)].groupby(["origin", "time", "whole"])
    together = by_step[["actual", "mean"]].sum().reset_index()
    rows = pd.concat([rows, together.assign(series=ALL, forecast=together["mean"])])

    totals = rows[rows["whole"]].groupby(["series", "origin"])[["actual", "mean"]].sum()
    of_totals = _mean_errors(totals.reset_index(), "mean").add_prefix("total_")
    return _mean_errors(rows, "forecast").join(of_totals)


def totals_covered(outputs: PipelineOutputs, quantile: str) -> dict[str, tuple[int, int]]:
    """Count each name's past totals, and how many of them were at or below a quantile.

    ALL counts those of all single series together. The result is empty if the page quotes the
    backtest without future covariates, as that one's totals are not stored.
    """
    rows = outputs.backtest.totals.dropna(subset="actual")
    if outputs.lacks_future or not outputs.is_additive or rows.empty:
        return {}
    counts = (rows["actual"] <= rows[quantile]).groupby(rows["series"]).agg(["size", "sum"])
    counts.loc[ALL] = counts[counts.index.isin(outputs.panel.series)].sum()
    return {name: (size, covered) for name, size, covered in counts.itertuples()}


def _mean_errors(rows: pd.DataFrame, forecast: str) -> pd.DataFrame:
    sizes = pd.DataFrame({"mae": rows[forecast] - rows["actual"], "size": rows["actual"]}).abs()
    grouped = sizes.groupby(rows["series"].array)
    means = grouped.mean()
    share = means["mae"] / means["size"].replace(0, np.nan)
    return pd.DataFrame({"mae": means["mae"], "share": share, "count": grouped.size()})
