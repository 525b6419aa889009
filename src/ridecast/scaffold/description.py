"""A table's settings as a commented file of conf/data/."""

import json
import textwrap

from ridecast.base.data_settings import DataSettings
from ridecast.config.trees import as_literal
from ridecast.data.findings import quoted
from ridecast.data.inference.guess import Guess
from ridecast.scaffold.outline import Outline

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
