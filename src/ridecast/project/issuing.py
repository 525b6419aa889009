"""Issuing a forecast in a project, by `ridecast forecast` or by the pipeline."""

from contextlib import nullcontext
from pathlib import Path

from ridecast.config.params import plain_settings
from ridecast.forecasting.predict import Forecast, make_forecast
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.ingest.cells import Cells
from ridecast.live.archive import add_to_archive
from ridecast.series.table import Table
from ridecast.settings.errors import require
from ridecast.system.paths import experiment_name
lazy from ridecast.sweeps.cluster import predicting_on


def issue_forecast(
    root: Path | None,
    issued_by: str | None,
    model: TrainedModel,
    history: Table,
    future: Cells | None = None,
    total: bool = False,
) -> Forecast:
    """Forecast by the settings of the project, if there is one, and keep it in its archive.

    `issued_by` is recorded there. None keeps the forecast out of the archive.
    """
    settings = plain_settings(root) if root else {}
    scheduler = str(settings.get("compute.scheduler", ""))
    refuse_past = settings.get("forecast.refuse_past")
    require(refuse_past in (None, True, False), "forecast.refuse_past must be true or false")
    with predicting_on(scheduler) if scheduler else nullcontext():
        forecast = make_forecast(model, history, future, total, refuse_past)
    if root and issued_by and experiment_name(root) is None:
        add_to_archive(root, model, forecast, issued_by)
    return forecast
