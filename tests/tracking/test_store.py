"""Which store a project uses, and where the files of its runs lie."""

import shutil
import threading
from dataclasses import replace
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from mlflow import MlflowClient, set_tracking_uri
from sqlalchemy import Engine, event

from ridecast.settings.errors import RidecastError
from ridecast.system.paths import real_project
from ridecast.tracking import addresses, store, ui
from ridecast.tracking.addresses import Address
from ridecast.tracking.artifacts import Artifacts
from ridecast.tracking.runs import Tracker
from tests.support import empty_store


@pytest.fixture(scope="module")
def empty_database(tmp_path_factory):
    (file := tmp_path_factory.mktemp("empty") / "mlflow.db").write_bytes(empty_store())
    return file


@pytest.fixture
def shared(empty_database, tmp_path, monkeypatch):
    """Two projects with one database."""
    set_tracking_uri(None)  # which an earlier test in this process may have set
    for name in ("first", "second", "team"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv(
        "MLFLOW_TRACKING_URI", f"sqlite:///{shutil.copy(empty_database, tmp_path / 'team')}"
    )
    return tmp_path / "first", tmp_path / "second"


def log(tracker):
    tracker.log_files(run_id := tracker.start("run", {}), {"a.txt": b"a"})
    return run_id


def folder_of(root, run_id):
    """The `mlartifacts` in which this project finds the run's file."""
    files = Path.from_uri(Tracker(root).client.get_run(run_id).info.artifact_uri)
    assert (files / "a.txt").read_bytes() == b"a"
    return files.parents[1]


def test_a_project_with_a_space_in_its_path(empty_database, tmp_path):
    (root := tmp_path / "my project").mkdir()
    shutil.copy(empty_database, root)
    assert folder_of(root, log(Tracker(root))) == root / "mlartifacts"
    assert list(tmp_path.iterdir()) == [root]


def test_projects_that_share_a_file_keep_their_runs_beside_it(shared, tmp_path):
    first, second = shared
    runs = [log(Tracker(root)) for root in shared]
    shutil.rmtree(first)
    assert {folder_of(second, run) for run in runs} == {tmp_path / "team/mlartifacts"}


def test_projects_that_share_a_database_server_keep_their_own_runs(shared, monkeypatch):
    def as_on_a_server(address, root):
        return Artifacts(replace(address, file=None), root)

    monkeypatch.setattr(store, "Artifacts", as_on_a_server)
    (first, second), trackers = shared, [Tracker(root) for root in shared]
    of_first, of_second = map(log, trackers)
    renamed = first.rename(first.with_name("renamed"))
    assert folder_of(second, of_second) == second / "mlartifacts"
    assert folder_of(renamed, of_first) == renamed / "mlartifacts"
    assert [run.info.run_id for run in Tracker(second).own_runs("")] == [of_second]
    assert not first.exists()


@pytest.mark.parametrize("is_renamed", [False, True])
def test_runs_that_an_older_release_left_in_another_projects_folder(shared, tmp_path, is_renamed):
    (first, second), client = shared, MlflowClient()
    run = client.create_run(client.create_experiment("ridecast", (first / "mlartifacts").as_uri()))
    client.log_text(run.info.run_id, "a", "a.txt")
    client.create_registered_model("ridecast")
    client.create_model_version("ridecast", run.info.artifact_uri, run.info.run_id)
    if is_renamed:
        first = first.rename(first.with_name("renamed"))
        Tracker(second)  # which cannot find the files yet
    Tracker(first if is_renamed else second)
    shutil.rmtree(first)
    assert folder_of(second, run.info.run_id) == tmp_path / "team/mlartifacts"
    assert (
        Path.from_uri(client.get_model_version_download_uri("ridecast", "1")) / "a.txt"
    ).exists()


def test_a_location_that_the_user_chose_stays(shared, tmp_path):
    MlflowClient().create_experiment("ridecast", (tmp_path / "chosen").as_uri())
    assert folder_of(shared[0], log(Tracker(shared[0]))) == tmp_path / "chosen"


def test_dvc_root_counts_only_inside_dvcs_copy(shared, monkeypatch):
    first, second = shared
    (copy := first / ".dvc/tmp/exps/standalone/tmp1").joinpath(".dvc").mkdir(parents=True)
    monkeypatch.setenv("DVC_ROOT", str(first))
    assert [Tracker(root).root for root in (second, copy)] == [second, first]
    assert real_project(copy / "part") == first / "part"


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("sqlite:///runs/a.db?timeout=9", "sqlite:////my project/runs/a.db?timeout=9"),
        ("sqlite:////else/a.db", "sqlite:////else/a.db"),
        ("file:mlruns", "file:///my%20project/mlruns"),
        ("./mlruns", "file:///my%20project/mlruns"),
        ("file:///else/mlruns", "file:///else/mlruns"),
    ],
)
def test_a_relative_uri_starts_at_the_project(given, meant):
    assert Address.of(given, Path("/my project")).uri == meant


@pytest.mark.parametrize("uri", ["databricks", "databricks://profile", "databricks-uc"])
def test_databricks_is_a_server(uri, tmp_path, monkeypatch, capsys):
    client = MagicMock()
    client().get_experiment_by_name.return_value = client().search_runs().token = None
    for module in (addresses, store):
        monkeypatch.setattr(module, "MlflowClient", client)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    ui.serve(tmp_path, port=0)
    assert f"in the UI of {uri}" in capsys.readouterr().out
    client.assert_called_with(uri, None)
    assert client().create_experiment.call_args.args[:2] == ("ridecast", None)


def test_a_database_that_is_down_or_silent(shared, tmp_path, monkeypatch):
    def never_answer(*_):
        ended.wait()

    ended = threading.Event()
    monkeypatch.setattr(addresses, "TIMEOUT", 0.1)
    event.listen(Engine, "do_connect", never_answer)
    try:
        with pytest.raises(RidecastError, match=r"database at \S+ does not answer"):
            Tracker(shared[0])
    finally:
        event.remove(Engine, "do_connect", never_answer)
        ended.set()

    monkeypatch.undo()
    for uri, cause in [
        (f"sqlite:///{tmp_path}", "cannot connect to the MLflow database"),
        ("mssql+pymssql://me:secret@127.0.0.1:1/runs", "at 127.0.0.1:1 needs its driver"),
    ]:
        with pytest.raises(RidecastError, match=cause):
            Address.of(uri, tmp_path).require_answer()
