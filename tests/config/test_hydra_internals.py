"""Hydra's private API is used in one module, and these tests fail if a release changes it."""

import inspect

from hydra import version
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra

from ridecast.config import hydra_internals
from ridecast.system.installed import source_files
from tests.support import ROOT


def parameters(function):
    return list(inspect.signature(function).parameters)


def test_no_other_module_uses_the_private_api():
    users = [path.name for path in source_files() if b"hydra._" in path.read_bytes()]
    assert users == ["hydra_internals.py"]


def test_the_private_calls_keep_their_parameters():
    loader = hydra_internals.ConfigLoaderImpl
    assert parameters(hydra_internals.create_config_search_path) == ["search_path_dir"]
    assert parameters(loader) == ["config_search_path"]
    expected = ["self", "config_name", "overrides", "run_mode", "from_shell"]
    assert parameters(loader.load_configuration)[:5] == expected


def test_composing_works_and_leaves_the_global_state_as_it_was():
    def state():
        stored = ConfigStore.instance().repo.get(hydra_internals.PARAMS)
        return version.VersionBase.instance().version_base, stored, GlobalHydra().is_initialized()

    before = state()
    config = hydra_internals.compose(str(ROOT / "conf"), {"seed": 7}, ["train.lr=0.5"])
    assert (config.seed, config.train.lr) == (7, 0.5)
    assert state() == before
