import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import Project


@pytest.fixture(autouse=True)
def own_store_only(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture
def project(tmp_path):
    return Project.clone(tmp_path / "project")


@pytest.fixture
def desk(tmp_path):
    """An empty folder, outside any project."""
    return Project(tmp_path / "desk")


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
