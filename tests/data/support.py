"""Reading files as `ridecast inspect` does."""

from types import SimpleNamespace

from ridecast.base.data_settings import TableOptions
from ridecast.data.findings import FLAGS
from ridecast.data.inference.guess import guess
from ridecast.data.inspection import Inspection
from ridecast.data.reading.cells import Cells
from ridecast.table_options import MEANING, SPELLING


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
    return SimpleNamespace(**vars(inspection), **vars(guessed), table=table, counts=counts)
