"""Check the raw file, and save it typed and in time order."""

from pathlib import Path

from ridecast import project
from ridecast.config.resolved import Config
from ridecast.data.ingest import ingest
from ridecast.files import replace_file


def run(root: Path) -> None:
    table = ingest(Config.of_pipeline(root).settings.data, root)
    replace_file(root / project.TABLE, table.to_parquet())
