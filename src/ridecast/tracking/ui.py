"""Serving the MLflow UI for a project's store, opened on a view that suits its runs."""

import json
import os
import socket
import sys
import threading
import time
import webbrowser
from pathlib import Path

from ridecast.settings.errors import require
from ridecast.tracking.mlflow_internals import run_server
from ridecast.tracking.store import Store

HOST = "127.0.0.1"
VIEW = "ridecast"
METRICS, PARAMS = ("valid_mae", "train_mae"), ("train.lr", "model.hidden", "seed")


def serve(root: Path, port: int) -> None:
    store = Store(root)
    _save_view(store)
    # Without the workflow type, an experiment opens on the page for language models.
    query = f"workflowType=machine_learning&viewStateShareKey={VIEW}"
    page = f"/#/experiments/{store.experiment_id}/runs?{query}"
    if store.address.is_http:
        _show(store.address.uri.rstrip("/") + page)
    elif store.address.is_server:
        print(f"The runs are in the experiment {store.name}, in the UI of {store.address.label}.")
    else:
        _start_server(store, port, page)


def _start_server(store: Store, port: int, page: str) -> None:
    require(0 < port < 65536, "--port must be between 1 and 65535")
    require(not _is_listening(port), f"port {port} is in use: choose another with --port")
    threading.Thread(target=_show_once_ready, args=(port, page), daemon=True).start()
    # With one worker and no job runners it takes 0.4 GB, where the defaults take 2.5.
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    os.environ.setdefault("PYTHONWARNINGS", "ignore")  # the server's are for MLflow's developers
    options = {
        "--backend-store-uri": store.address.uri,
        "--default-artifact-root": store.artifacts.uri if store.artifacts else store.address.uri,
        "--host": HOST,
        "--port": str(port),
        "--workers": "1",
        "--uvicorn-opts": "--log-level warning",
    }
    run_server([*(f"{key}={value}" for key, value in options.items()), "--no-serve-artifacts"])


def _save_view(store: Store) -> None:
    """Save a view that shows validation errors, as MLflow's default charts the test errors."""
    charts = [("LINE", "valid_loss"), ("LINE", "train_loss"), ("BAR", "valid_mae")]
    layout = {"metricSectionId": "first", "xAxisKey": "step", "lineSmoothness": 0}
    view = {
        "selectedColumns": [f"metrics.`{m}`" for m in METRICS] + [f"params.`{p}`" for p in PARAMS],
        "compareRunSections": [{"uuid": "first", "name": "Training", "display": True}],
        "compareRunCharts": [
            {"uuid": key, "type": kind, "metricKey": key, **layout} for kind, key in charts
        ],
    }
    tag = f"mlflow.sharedViewState.{VIEW}"
    store.client.set_experiment_tag(store.experiment_id, tag, json.dumps(view))


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _show_once_ready(port: int, page: str) -> None:
    while not _is_listening(port):
        time.sleep(0.1)
    _show(f"http://{HOST}:{port}{page}")


def _show(address: str) -> None:
    print(f"The runs are at {address}", flush=True)
    if sys.stdout.isatty():
        webbrowser.open(address)
