"""What `inspect`, `init` and `ingest` print: how a table was read, and what was found in it."""

import json
from dataclasses import asdict
from datetime import timedelta

from ridecast.ingest.guessing.guess import Guess
from ridecast.ingest.inspection import Inspection
from ridecast.settings.errors import counted, quoted, some
from ridecast.settings.spans import months_in, spell


def reading_text(guess: Guess, inspection: Inspection) -> str:
    data = guess.settings
    files = some(f"{name} ({form})" for name, form in inspection.files.items())
    lines = {
        "Read": [files],
        "Time": [", ".join(filter(None, [quoted(data.time), data.dates, data.timezone]))],
        "Target": ["the number of rows" if data.count_rows else quoted(data.target)],
        "Series": [quoted(data.series)],
        "Known": [quoted(data.known)],
        "Past-only": [quoted(name for name in data.covariates if name not in data.known)],
        "Likely known": [quoted(guess.likely_known)],
        "Not used": guess.reasons,
    }
    rows = [
        f"{'' if at else title:<14}{text}"
        for title, texts in lines.items()
        for at, text in enumerate(filter(None, texts))
    ]
    findings = findings_text(inspection, without="unused" if guess.unused else "")
    return "\n".join([*rows, "", findings])


def reading_json(guess: Guess, inspection: Inspection) -> str:
    settings = {key: value for key, value in asdict(guess.settings).items() if key != "path"}
    columns = {"settings": settings, "unused": guess.unused, "likely_known": guess.likely_known}
    return json.dumps(asdict(inspection) | columns, indent=2)


def findings_text(inspection: Inspection, without: str = "") -> str:
    """Summarise a table in a line, and list its findings except those of the kind `without`."""
    step, ends = timedelta(seconds=inspection.step_seconds), (inspection.first, inspection.last)
    first, last = (time[:10] if months_in(step) else time.replace("T", " ") for time in ends)
    summary = (
        f"{counted(inspection.observations, 'value')} in {inspection.series:,} series, every "
        f"{spell(step)} from {first} to {last}, with a sum "
        f"of {inspection.target_sum:,}."
    )
    shown = (finding for finding in inspection.findings if finding.kind != without)
    return "\n".join([summary, *(f"- {finding.text}" for finding in shown)])
