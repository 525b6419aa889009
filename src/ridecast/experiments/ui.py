"""The MLflow UI on a project's store."""

import json
import os
import socket
import sys
import threading
import time
import webbrowser
from pathlib import Path

from mlflow.cli import server

from ridecast.base import project
from ridecast.base.errors import require
from ridecast.experiments.store import Store

HOST = "127.0.0.1"

# By default the table shows no metric, and several columns that ridecast leaves empty.
VIEW_TAG = "mlflow.sharedViewState.ridecast"
VIEW = {
    "selectedColumns": [
        *(f"metrics.`{name}`" for name in ("valid_mae", "train_mae")),
        *(f"params.`{name}`" for name in ("train.lr", "model.hidden", "seed")),
    ]
}


def serve(root: Path, port: int) -> None:
    store = Store(root)
    store.client.set_experiment_tag(store.experiment_id, VIEW_TAG, json.dumps(VIEW))
    # Without the workflow type, an experiment opens on the page for language models.
    query = "workflowType=machine_learning&viewStateShareKey=ridecast"
    page = f"/#/experiments/{store.experiment_id}/runs?{query}"
    if store.is_server:
        _show(store.uri.rstrip("/") + page)
        return

    require(0 < port < 65536, "--port must be between 1 and 65535")
    require(not _is_listening(port), f"port {port} is in use: choose another with --port")
    threading.Thread(target=_show_once_ready, args=(port, page), daemon=True).start()
    # With one worker and no job runners it takes 0.4 GB, where the defaults take 2.5.
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    os.environ.setdefault("PYTHONWARNINGS", "ignore")  # the server's are for MLflow's developers
    options = {
        "--backend-store-uri": store.uri,
        "--default-artifact-root": (root / project.ARTIFACTS).as_uri(),
        "--host": HOST,
        "--port": str(port),
        "--workers": "1",
        "--uvicorn-opts": "--log-level warning",
    }
    server.main([*(f"{key}={value}" for key, value in options.items()), "--no-serve-artifacts"])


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
