"""Reading files as `ridecast inspect` does."""

from types import SimpleNamespace

from ridecast.cli.parser import MEANING, SPELLING
from ridecast.ingest.cells import Cells
from ridecast.ingest.guessing.guess import guess
from ridecast.ingest.inspection import Inspection
from ridecast.settings.data import TableOptions
from ridecast.settings.errors import FLAGS


def inspect(*paths, **options):
    """An option that takes several names takes one as well."""
    options = {"target": () if options.get("count_rows") else "rides"} | options
    for key in options.keys() & {"time", "target", "series", "known", "missing"}:
        options[key] = (options[key],) if isinstance(options[key], str) else tuple(options[key])
    with FLAGS.set(frozenset(MEANING | SPELLING)):
        cells = Cells.read(paths, chosen := TableOptions(**options))
        guessed = guess(cells, chosen)
        inspection, table = Inspection.of(cells, guessed.settings)
    counts = {}
    for finding in inspection.findings:
        counts[finding.kind] = counts.get(finding.kind, 0) + finding.count
    return SimpleNamespace(
        **vars(inspection), **vars(guessed), table=table.rows, hash=table.hash, counts=counts
    )
