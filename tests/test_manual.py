"""The manual's commands and code, as they are printed."""

import re
import shlex
import tomllib
from dataclasses import fields

from ridecast.settings.run import Settings
from tests.support import ONE_FOLD, QUICK_PARAMS, ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(block):
    return [line.partition(" #")[0].strip() for line in block.splitlines()]


def test_ci_runs_the_first_commands():
    assert set(commands(blocks("README.md", "sh")[0])) <= set(
        (ROOT / ".ci/run").read_text().splitlines()
    )


def test_a_walkthrough_runs_each_other_command_of_the_readme():
    """With at least the same options. Only the names of files, folders and columns may differ."""

    def essence(command):
        words = shlex.split(command)
        if words[0] == "cd" or words[:2] == ["ridecast", "init"]:
            return {word for word in words if word in ("cd", "init") or word.startswith("--")}
        return set(words)

    pages = [f"docs/{path.name}" for path in ROOT.glob("docs/walkthrough-*.md")]
    run = [essence(line) for page in pages for one in blocks(page, "sh") for line in commands(one)]
    for block in blocks("README.md", "sh")[1:]:
        for command in commands(block):
            assert any(essence(command) <= other for other in run), command


def test_the_python_examples(project):
    project.keep_last_rows(2000)
    project.set_params(QUICK_PARAMS | ONE_FOLD)
    project.run_stages()
    for page in ("docs/models.md", "docs/network.md", "docs/daily-job.md"):
        examples = blocks(page, "python")
        assert examples
        for code in examples:
            (project.root / "example.py").write_text(code)
            project.run("python example.py", MLFLOW_DISABLE_TELEMETRY="true")


def test_the_quoted_lines_are_the_networks():
    source = "".join(path.read_text() for path in ROOT.glob("src/ridecast/nn/*.py"))
    (quoted,) = blocks("docs/network.md", "py")
    assert [line for line in quoted.splitlines() if line not in source] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (path or page.name)
            assert target.is_file()
            text = target.read_text() if anchor else ""
            titles = (re.sub(r"[^\w -]", "", one) for one in re.findall(r"(?m)^#+ (.*)", text))
            assert not anchor or anchor in [title.lower().replace(" ", "-") for title in titles]
        for picture in re.findall(r'<img src="([^"]*)"', page.read_text()):
            assert (page.parent / picture).is_file()


def test_every_setting_is_explained():
    text = (ROOT / "docs/settings.md").read_text()
    keys = [key.name for part in fields(Settings)[1:] for key in fields(part.type)]
    assert [key for key in keys if not re.search(rf"[`.]{key}`", text)] == []


def test_the_version(desk):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert desk.run("ridecast --version").stdout == f"ridecast {version}\n"
