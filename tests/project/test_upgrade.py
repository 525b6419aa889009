"""A project that the first release made. `release_1/` has its dvc.yaml and conf/config.yaml."""

import shutil
from pathlib import Path

import pytest

import ridecast
from ridecast.config.trees import parse_yaml, read_yaml
from ridecast.project.upgrade import upgrade, without_source
from tests.support import ROOT, Project, demand, run_stages, stages_run

RELEASED = Path(__file__).with_name("release_1")


def test_the_users_edits_stay_and_a_second_upgrade_changes_nothing(tmp_path, capsys):
    mine = "  # Mine\n  notify:\n    cmd: 'echo \"done\"'\n    deps: [reports/forecast.csv]\n"
    before = (RELEASED / "pipeline.yaml").read_text().replace("\nparams:\n", f"{mine}\nparams:\n")
    (path := tmp_path / "dvc.yaml").write_text(before)
    upgrade(tmp_path)
    assert "added data/prepared/features to the deps of train" in capsys.readouterr().out
    after = path.read_text()
    assert [line for line in before.splitlines() if line not in after.splitlines()] == []
    assert mine in after

    new = parse_yaml(without_source(ROOT / "dvc.yaml"), "dvc.yaml")["stages"]
    for name, stage in read_yaml(path)["stages"].items():
        for key in ("deps", "outs"):
            assert [one for one in new.get(name, {}).get(key, []) if one not in stage[key]] == []
    upgrade(tmp_path)
    assert (path.read_text(), capsys.readouterr().out) == (after, "")


@pytest.mark.slow
def test_a_bare_dvc_repro_upgrades_it_and_runs(tmp_path):
    old = Project(run_stages(tmp_path / "own", demand(days=20), {"forecast.models": None}))
    expected = old.read("reports/forecast.csv")
    shutil.rmtree(old.root / "data/prepared")
    (RELEASED / "pipeline.yaml").copy(old.root / "dvc.yaml")
    (RELEASED / "config.yaml").copy(old.root / "conf/config.yaml")
    done = old.run("dvc repro")
    assert "Upgraded dvc.yaml" in done.stdout
    assert stages_run(done)[-1] == "report"
    assert old.read("reports/forecast.csv") == expected
    assert list(ridecast.load(old.root / "models/final").scores) == [
        "network",
        "pretrained",
        "linear",
    ]
