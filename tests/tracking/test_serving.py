"""The final model through MLflow: from its folder, from the registry, and over HTTP."""

import json
import subprocess
import sys
import sysconfig
import urllib.error
import urllib.request
from importlib.metadata import requires

import pandas as pd
import pytest

from ridecast.models.distribution import value_names
from ridecast.project.stages import refit, report
from ridecast.tracking.versions import Versions
from tests.support import Project, demand, free_port, is_listening, run_stages, wait_for

pytestmark = pytest.mark.slow
CHAMPION = "models:/ridecast@champion"
ROWS = demand(days=40, stations=2)
ROWS = ROWS.assign(
    when=ROWS["when"].dt.strftime("%d/%m/%Y"),
    hour=ROWS["when"].dt.hour,
    rides=ROWS["rides"].mask(ROWS["when"] >= "2024-02-29"),
    sky=(ROWS["rain"] > 0).map({True: "Wet", False: "Dry"}),
)
PREDICT = """
import json, sys, mlflow, pandas
model = mlflow.pyfunc.load_model(sys.argv[1])
assert len(model.predict(model.input_example, {"total": True})) == 72
assert "without future" in model.predict(model.input_example, {"notes": True})["notes"][0]
model.predict(pandas.read_csv(sys.argv[2])).to_csv("served.csv", index=False)
print(sys.modules["ridecast"].__file__)
"""


def new_project(folder):
    return Project(run_stages(folder / "own", ROWS, known=("rain", "sky")))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """For the tests that change none of its models."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        return new_project(tmp_path_factory.mktemp("serving"))


def assert_agrees(made, found):
    expected = pd.read_csv(made.root / "reports/forecast.csv", keep_default_na=False)
    expected = expected.astype(dict.fromkeys(value_names(()), float))  # whole ones are read as int
    for table in (found, expected):
        table[["origin", "time"]] = table[["origin", "time"]].apply(pd.to_datetime)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-6)


def test_loaded_with_and_without_ridecast_installed(made):
    environment = made.env | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    bare = environment | {"PYTHONPATH": sysconfig.get_path("purelib")}
    for flags, uri, env in (([], CHAMPION, environment), (["-S"], "models/final", bare)):
        command = [sys.executable, *flags, "-c", PREDICT, uri, "data/raw/own.csv"]
        source = subprocess.check_output(command, cwd=made.root, env=env, text=True)
        assert ("ridecast.zip" in source) == bool(flags)
        assert_agrees(made, pd.read_csv(made.root / "served.csv"))
    names = {path.suffix for path in (made.root / "models/final").rglob("*.*")}
    assert not names & {".pkl", ".pickle"}


def test_its_requirements_cover_what_it_imports(made):
    listed = {
        line.split("==")[0] for line in made.read("models/final/requirements.txt").decode().split()
    }
    own = {line.split(">")[0].replace("-", "_") for line in requires("ridecast")}
    code = "import sys, ridecast; ridecast.predict; print(*sys.modules)"
    imported = set(made.run(f"python -c '{code}'").stdout.split())
    assert "pandas" in imported & own <= listed


def test_served_on_loopback(tmp_path):
    def post(body, kind="application/json"):
        address = f"http://127.0.0.1:{port}/invocations"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(address, body, {"Content-Type": kind})) as reply:
            return pd.DataFrame(json.load(reply)["predictions"])

    def as_body(rows):
        return b'{"dataframe_split": %s}' % rows.to_json(orient="split", index=False).encode()

    # pandas would read each of these as a number, a truth value or no value.
    rows = ROWS.replace({"s0": "001", "s1": "1.10"})
    rows = pd.concat([rows, rows.replace({"001": "NA", "1.10": "null"})])
    rows["sky"] = rows["sky"].map({"Wet": "01", "Dry": "None"})
    rows["when"] = pd.to_datetime(rows["when"], dayfirst=True).dt.strftime("%Y%m%d")
    kinds = {"data.numbers": ["rain"], "data.categories": ["sky"]}
    options = {"time": ("when", "hour"), "series": ("station",), "known": ("rain", "sky")}
    made = Project(run_stages(tmp_path / "own", rows, kinds, **options))

    serve = f"mlflow models serve -m {CHAMPION} --env-manager local --port {(port := free_port())}"
    with made.running(serve, MLFLOW_DISABLE_TELEMETRY="true"):
        wait_for(lambda: is_listening(port))
        assert_agrees(made, post(as_body(rows)))
        assert_agrees(made, post(made.read("data/raw/own.csv"), "text/csv"))
        for names in (["001", "002"], ["1.10", "1e3"], ["FALSE", "TRUE"]):
            body = ROWS.replace(["s0", "s1"], names).to_csv().encode()
            assert list(post(body, "text/csv")["series"].unique()) == names
        numbered = ROWS.assign(station=ROWS["station"].map({"s0": 7, "s1": 8}), rain=0)
        assert set(post(as_body(numbered))["series"]) == {"7", "8"}
        example = made.read("models/final/serving_input_example.json")
        assert len(post(example)) == 48  # a day of two series
        for body, kind, cause in [
            (as_body(rows.assign(rain="wet")), "application/json", b"'wet' is not a number"),
            (b"", "text/csv", b"cannot read the CSV"),
        ]:
            with pytest.raises(urllib.error.HTTPError) as refusal:
                post(body, kind)
            assert (refusal.value.code, cause in refusal.value.read()) == (400, True)


def test_registered_models_are_written_once_and_survive_a_move(tmp_path):
    made = new_project(tmp_path)
    first = made.read("reports/forecast.csv")
    saved = {path: path.read_bytes() for path in (made.root / "models/final").rglob("*.*")}
    refit.run(made.root)
    report.run(made.root)
    assert saved == {path: path.read_bytes() for path in saved}
    made.set_params({"seed": 1})
    made.run_stages()
    made.commit()
    made.run("dvc exp run --temp -S seed=2")
    assert len(made.store().client.search_model_versions()) == 2
    (run,) = made.runs("params.seed = '1'")
    assert made.artifact(run, "report.html") == made.read("reports/report.html")

    Versions(made.store()).promote("2")  # whichever seed had the better backtest
    made.root = made.root.rename(made.root.with_name("moved é"))
    latest = made.read("reports/forecast.csv")
    uris = {CHAMPION: latest, f"runs:/{run.info.run_id}/final_model": latest}
    for uri, expected in (uris | {"models:/ridecast/1": first}).items():
        made.run(f"ridecast forecast --model {uri}")
        assert made.read("outputs/forecast.csv") == expected
    refusal = made.run("ridecast forecast --model models:/ridecast/9", succeeds=False)
    assert "there is no model at models:/ridecast/9" in refusal.stderr
