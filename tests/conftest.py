import pytest

from tests.support import Project


@pytest.fixture(autouse=True)
def own_store_only(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


def pytest_collection_modifyitems(items):
    for item in items:
        if "project" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
