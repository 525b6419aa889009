"""The manual's commands and code, as they are printed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from dataclasses import fields

import pytest

from ridecast.settings.run import Settings
from tests.support import (
    ONE_FOLD,
    QUICK_PARAMS,
    ROOT,
    Project,
    demand,
    free_port,
    is_listening,
    wait_for,
)

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
UV = shutil.which("uv", path=os.pathsep.join([str(ROOT / ".tools/bin"), os.environ["PATH"]]))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(block):
    return [line.partition(" #")[0].strip() for line in block.splitlines()]


def test_ci_runs_the_first_commands():
    assert set(commands(blocks("README.md", "sh")[0])) <= set(
        (ROOT / ".ci/run").read_text().splitlines()
    )


@pytest.mark.skipif(not UV, reason="uv is not installed: `make setup` does that")
def test_the_other_commands_of_the_readme(desk, tmp_path):
    (install, init, repro), (*others, ui) = map(commands, blocks("README.md", "sh")[1:])
    locked = tmp_path / "locked.txt"  # so that a new release of a library does not fail this
    export = [UV, "export", "--frozen", "--no-hashes", "--no-emit-project", "-o", locked]
    subprocess.run(export, cwd=ROOT, check=True, capture_output=True)
    tool = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    tool |= {"UV_CONSTRAINT": str(locked), "UV_PYTHON": sys.executable}
    desk.run(install.replace("uv", UV, 1), folder=ROOT, **tool)
    desk.env["PATH"] = os.pathsep.join([tool["UV_TOOL_BIN_DIR"], os.defpath])

    demand(35).to_csv(desk.root / "export.csv", index=False)
    desk.run(init)
    Project(desk.root / "demand").set_params(ONE_FOLD)
    desk.run(f"sh -c {shlex.quote(repro)}")
    desk.root /= "demand"
    assert b"less error" in desk.read("reports/report.html")
    desk.set_params(QUICK_PARAMS)
    for command in others:
        desk.run(command)
    with desk.running(f"{ui} --port {(port := free_port())}"):
        wait_for(lambda: is_listening(port))


def test_the_python_examples(project):
    project.set_params(QUICK_PARAMS | ONE_FOLD)
    project.run_stages()
    printed = []
    for page in ("docs/python.md", "docs/models.md", "docs/network.md", "docs/daily-job.md"):
        examples = blocks(page, "python")
        assert examples
        for code in examples:
            (project.root / "example.py").write_text(code)
            printed += [project.run("python example.py", MLFLOW_DISABLE_TELEMETRY="true").stdout]
    *forecast, mae = printed[0].splitlines()
    assert "[24 rows x 9 columns]" in "".join(forecast)
    assert 10 < float(mae) < 50


def test_the_quoted_lines_are_the_networks():
    source = "".join(path.read_text() for path in ROOT.glob("src/ridecast/nn/*.py"))
    (quoted,) = blocks("docs/network.md", "py")
    assert [line for line in quoted.splitlines() if line not in source] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            text = (page.parent / (path or page.name)).read_text()
            titles = (re.sub(r"[^\w -]", "", one) for one in re.findall(r"(?m)^#+ (.*)", text))
            assert not anchor or anchor in [title.lower().replace(" ", "-") for title in titles]


def test_every_setting_is_explained():
    text = (ROOT / "docs/settings.md").read_text()
    keys = [key.name for part in fields(Settings)[1:] for key in fields(part.type)]
    assert [key for key in keys if not re.search(rf"[`.]{key}`", text)] == []


def test_the_version(desk):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert desk.run("ridecast --version").stdout == f"ridecast {version}\n"
