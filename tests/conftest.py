import pytest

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


def pytest_collection_modifyitems(items):
    for item in items:
        if {"project", "desk"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
