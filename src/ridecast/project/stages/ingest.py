"""Read the raw files, and save the checked table, its findings and some example rows."""

from dataclasses import asdict
from pathlib import Path

from ridecast.config.resolved import Config
from ridecast.ingest.cells import Cells
from ridecast.ingest.inspection import Inspection, example_rows
from ridecast.report.readings import findings_text
from ridecast.series.quality import refuse_marker
from ridecast.system import paths
from ridecast.system.files import replace_file, to_json


def run(root: Path) -> None:
    data = Config.of_pipeline(root).settings.data
    cells = Cells.read([root / data.path], data)
    example = example_rows(cells, data)
    inspection, table = Inspection.of(cells, data)
    refuse_marker(table, data)
    replace_file(root / paths.EXAMPLE, example.to_parquet())
    replace_file(root / paths.TABLE, table.to_parquet())
    replace_file(root / paths.FINDINGS, to_json(asdict(inspection)))
    print(findings_text(inspection))
