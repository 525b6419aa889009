"""Check the raw file, and save it typed and in time order."""

from pathlib import Path

from ridecast.base import project
from ridecast.base.files import replace_file
from ridecast.config.resolved import Config
from ridecast.data.ingest import ingest


def run(root: Path) -> None:
    table = ingest(Config.of_pipeline(root).settings.data, root)
    replace_file(root / project.TABLE, table.to_parquet())
