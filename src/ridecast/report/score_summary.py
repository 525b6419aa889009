"""The scores of the issued forecasts, as JSON, as files and as text for the terminal."""

import json

import pandas as pd

from ridecast.live.scores import Scores
from ridecast.report.csv_files import to_csv
from ridecast.report.deliver import coverages
from ridecast.report.terminal import number, table
from ridecast.settings.errors import counted
from ridecast.system.files import to_json

MOST_DAYS, MOST_SERIES = 14, 10  # in the terminal
HEADER = ["rows", "MAE", "bias", "in 80%", "in 95%"]
LEGEND = """\
MAE is the mean size of the errors, in the target's unit. Bias is forecast minus actual.
"as promised" is what the model expected of itself. Any rows below it are simple baselines."""


def score_files(scores: Scores) -> dict[str, bytes]:
    """Return score.json, and the scores by day and by series as CSV."""
    tables = {"by_day": _with_dates(scores.by_day), "by_series": scores.by_series}
    lists = {name: json.loads(one.to_json(orient="records")) for name, one in tables.items()}
    files = {f"score_{name}.csv": to_csv(one) for name, one in tables.items()}
    return {"score.json": to_json(scores.overall | {"notes": scores.notes} | lists)} | files


def score_text(scores: Scores) -> str:
    overall = scores.overall
    verdict = [*scores.notes, f"Status: {overall['status']}. {overall['reason']}"]
    if not overall["rows"]:
        return "\n".join(verdict)
    rows = [["as issued", number(overall["mae"]), number(overall["bias"]), *coverages(overall)]]
    rows += [["as promised", number(overall["expected_mae"]), "", "80%", "95%"]]
    rows += [
        [own["title"], number(own["mae"]), number(own["bias"]), "", ""]
        for own in overall["baselines"].values()
    ]
    lines = [
        f"{counted(overall['origins'], 'forecast')} from {overall['from'][:10]} to "
        f"{overall['to'][:10]}, {counted(overall['rows'], 'row')} scored",
        f"{table(['', *HEADER[1:]], rows)}\n{LEGEND}",
        _breakdown("newest", _with_dates(scores.by_day).set_index("day").tail(MOST_DAYS)),
    ]
    if len(scores.by_series) > 1:
        worst = scores.by_series.set_index("series").nlargest(MOST_SERIES, "mae")
        lines += [_breakdown("largest errors", worst)]
    return "\n\n".join([*lines, "\n".join(verdict)])


def _breakdown(title: str, scores: pd.DataFrame) -> str:
    rows = [
        [
            str(name),
            f"{own['rows']:,.0f}",
            number(own["mae"]),
            number(own["bias"]),
            *coverages(own),
        ]
        for name, own in scores.iterrows()
    ]
    return table([title, *HEADER], rows)


def _with_dates(by_day: pd.DataFrame) -> pd.DataFrame:
    return by_day.assign(day=by_day["day"].astype("datetime64[s]").dt.strftime("%Y-%m-%d"))
