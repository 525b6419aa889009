"""Serving the MLflow UI for a project's store, opened on a view that suits its runs."""

import os
import socket
import sys
import threading
import time
import webbrowser
from pathlib import Path

from ridecast.settings.errors import require
from ridecast.tracking import ui_app
from ridecast.tracking.mlflow_internals import run_server
from ridecast.tracking.saved_view import VIEW, has_view, save_view
from ridecast.tracking.store import Store

HOST = "127.0.0.1"
ON_A_SERVER = """\
In each new browser, once: switch to GenAI and back to Model training, at the top left.
Then open the link in a new tab and press "Override saved view". Both outlast a reload."""


def serve(root: Path, port: int) -> None:
    store = Store(root)
    save_view(store)
    # Without the workflow type, an experiment opens on the page for language models.
    page = f"/#/experiments/{store.experiment_id}/runs?workflowType=machine_learning"
    if store.address.is_http:
        # That server's page lacks the defaults of `ui_app`, so the link has to name the view.
        _show(store.address.link + page + (f"&viewStateShareKey={VIEW}" if has_view(store) else ""))
        print(ON_A_SERVER)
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
    os.environ[ui_app.ROOT_VARIABLE] = str(store.root)
    options = {
        "--backend-store-uri": store.address.uri,
        "--registry-store-uri": store.address.uri,  # or MLflow prints that it was not given
        "--default-artifact-root": store.artifacts.uri if store.artifacts else store.address.uri,
        "--host": HOST,
        "--port": str(port),
        "--workers": "1",
        "--uvicorn-opts": "--log-level warning",
    }
    arguments = [*(f"{key}={value}" for key, value in options.items()), "--no-serve-artifacts"]
    run_server(arguments, f"{ui_app.__name__}:{ui_app.create_app.__name__}")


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
