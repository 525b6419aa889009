"""Read the raw files into the tidy table, and save what there is to say about them."""

from dataclasses import asdict
from pathlib import Path

from ridecast.base import project
from ridecast.base.files import replace_file, to_json
from ridecast.config.resolved import Config
from ridecast.data.example import example_rows
from ridecast.data.inspection import Inspection
from ridecast.data.quality import refuse_marker
from ridecast.data.reading.cells import Cells
from ridecast.reporting.readings import findings_text


def run(root: Path) -> None:
    data = Config.of_pipeline(root).settings.data
    cells = Cells.read([root / data.path], data)
    example = example_rows(cells, data)
    inspection, table = Inspection.of(cells, data)
    refuse_marker(table, data)
    replace_file(root / project.EXAMPLE, example.to_parquet())
    replace_file(root / project.TABLE, table.to_parquet())
    replace_file(root / project.FINDINGS, to_json(asdict(inspection)))
    print(findings_text(inspection))
