"""Running the jobs that the journal does not hold yet, and recording each."""

from ridecast.experiments.dispatcher import Dispatcher
from ridecast.experiments.journal import Journal
from ridecast.experiments.results import Failure, Finished, Job
from ridecast.reporting.terminal import progress_bar


class Runner:
    def __init__(self, dispatcher: Dispatcher, journal: Journal, total: int | None) -> None:
        self.dispatcher, self.journal = dispatcher, journal
        self.bar = progress_bar(total, "job")
        self.finished: dict[str, Finished] = {}  # by the job's name
        self.failures: list[Failure] = []
        self.recalled = 0

    def run(self, jobs: list[Job | Failure]) -> None:
        """A failure in the list is a job whose settings were refused."""
        key, to_do = self.dispatcher.tables.job_key, []
        for job in jobs:
            if isinstance(job, Failure):
                self._note(job)
            elif finished := self.journal.recall(job, key(job)):
                self.recalled += 1
                self._note(finished)
            else:
                to_do.append(job)
        for job, outcome in self.dispatcher.outcomes(to_do):
            if isinstance(outcome, Failure):
                self._note(outcome)
            else:
                self._note(self.journal.record(job, key(job), outcome))

    def _note(self, outcome: Finished | Failure) -> None:
        if isinstance(outcome, Failure):
            self.journal.record_failure(outcome)
            self.failures.append(outcome)
        else:
            self.finished[outcome.job.name] = outcome
        self.bar.update()
