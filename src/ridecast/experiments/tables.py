"""A sweep's tables, each read once, and the keys of the jobs that use them."""

from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

from ridecast.base.files import digest, to_json
from ridecast.base.installed import code_hash
from ridecast.data.ingest import ingest
from ridecast.data.table import table_hash
from ridecast.experiments.results import Job


class Tables:
    def __init__(self, root: Path) -> None:
        self.read = cache(partial(ingest, root=root))
        self.hash = cache(lambda data: table_hash(self.read(data)))

    def job_key(self, job: Job) -> str:
        """Changes with anything that could change the job's result: data, code or settings."""
        settings = job.config.settings
        facts = [job.name, asdict(settings), repr(job.bars), self.hash(settings.data), code_hash()]
        return digest(to_json(facts))
