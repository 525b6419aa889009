"""The section on the forecasts that were really issued, as the archive holds them."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from ridecast.display.wording import amount, day_and_time
from ridecast.live.scores import Scores
from ridecast.live.status import OK, RETRAIN
from ridecast.report.deliver import coverages
from ridecast.report.page.blocks import BarTable, Block, Bullets, Group, Text
from ridecast.report.page.charts import line, line_chart
from ridecast.report.page.sections.accuracy import COLUMNS
from ridecast.report.page.words import capitalised, during, explained, signed, step_noun
from ridecast.settings.errors import counted

TITLE = "How the issued forecasts did"
VERDICTS = {OK: "No need to retrain", RETRAIN: "Retrain the model"}
MOST_SERIES = 1000


def issued_section(scores: Scores) -> Iterator[Block]:
    overall, days = scores.overall, scores.grid.by_day()
    verdict = VERDICTS.get(overall["status"], "Too early to tell")
    yield Bullets([(verdict, overall["reason"]), *(("", note) for note in scores.notes)])
    if not overall["rows"]:
        return
    yield Text(
        f"{capitalised(during(overall['from'], overall['to'], days))}, "
        f"{counted(overall['rows'], 'value')} of {counted(overall['origins'], 'forecast')} "
        f"could be compared with what then happened. {COLUMNS}"
    )
    baselines = list(overall["baselines"].values())
    rows = [["as issued", amount(overall["mae"]), signed(overall["bias"]), *coverages(overall)]]
    rows += [["as promised", amount(overall["expected_mae"]), "", "80%", "95%"]]
    rows += [
        [explained(own["title"]), amount(own["mae"]), signed(own["bias"]), "", ""]
        for own in baselines
    ]
    yield BarTable(
        "Beside the error that each forecast expected of itself, and simple rules",
        ["", "Error", "Bias", "In 80%", "In 95%"],
        rows,
        [overall["mae"], overall["expected_mae"], *(own["mae"] for own in baselines)],
    )
    by_day = scores.by_day.set_index("day")
    promised = line(by_day["expected_mae"], label="as promised")
    noun, by_name = step_noun(days), by_day[::-1].rename(index=partial(day_and_time, grid=days))
    yield line_chart(f"Error by {noun}", promised, line(by_day["mae"], "forecast", "as issued"))
    yield Group([_table(by_name)], f"Each {noun} as numbers")
    if len(by_series := scores.by_series.set_index("series")) > 1:
        worst = by_series.nlargest(MOST_SERIES, "mae")
        title = (
            "Each series" if len(worst) == len(by_series) else f"The {MOST_SERIES:,} worst series"
        )
        yield Group([_table(worst)], f"{title} as numbers")


def _table(scores: pd.DataFrame) -> BarTable:
    rows = [
        [str(name), amount(own["mae"]), signed(own["bias"]), *coverages(own)]
        for name, own in scores.iterrows()
    ]
    return BarTable("", ["", "Error", "Bias", "In 80%", "In 95%"], rows, list(scores["mae"]))
