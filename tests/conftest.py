import shutil
import sys

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from ridecast.system.process import tune_process
from tests.reading import inspect
from tests.support import Project


def pytest_configure():
    tune_process()  # as a command does, since the tests call the same code in this process


@pytest.fixture(autouse=True)
def own_store_only(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    yield
    if mlflow := sys.modules.get("mlflow"):  # fetching a model sets this for the whole process
        mlflow.set_tracking_uri(None)


@pytest.fixture
def project(tmp_path):
    return Project.clone(tmp_path / "project")


@pytest.fixture
def desk(tmp_path):
    """An empty folder, outside any project."""
    return Project(tmp_path / "desk")


@pytest.fixture
def read(tmp_path):
    """From text, bytes or frames, each of which becomes a file."""

    def read(*contents, **options):
        paths = [tmp_path / f"{name}.csv" for name in "abcdef"[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return inspect(*paths, **options)

    return read


@pytest.fixture
def page():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser.new_page(viewport={"width": 1600, "height": 1000})
        browser.close()


def pytest_collection_modifyitems(items):
    for item in items:
        if {"project", "desk", "page"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
