"""Using Hydra without disturbing a caller that uses it too, or another thread.

Hydra's public `compose` works only through its one global instance, which a user's own app may
hold. So this module, and no other, uses the private loader behind it.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_store import ConfigStore
from hydra.core.utils import setup_globals
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from ridecast.config.trees import Tree

VERSION_BASE = "1.3"
PARAMS = "params.yaml"  # the `params` entry of conf/config.yaml's defaults

_lock = threading.RLock()


@contextmanager
def borrowed_hydra() -> Iterator[None]:
    """Let one thread at a time use Hydra, and restore Hydra's global state afterwards."""
    with _lock:
        base, stored = version.VersionBase.instance(), ConfigStore.instance().repo
        old_base, old_params = base.version_base, stored.get(PARAMS)
        version.setbase(VERSION_BASE)
        try:
            yield
        finally:
            base.version_base = old_base
            stored.pop(PARAMS, None)
            if old_params is not None:
                stored[PARAMS] = old_params


@borrowed_hydra()
def config_loader(conf: str) -> ConfigLoader:
    return ConfigLoaderImpl(create_config_search_path(conf))


def store_params(params: Tree) -> None:
    ConfigStore.instance().store(PARAMS, params, package="_global_")


@borrowed_hydra()
def compose(conf: str, params: Tree, overrides: Sequence[str]) -> DictConfig:
    """Compose the folder's config.yaml, with these values as its `params` entry."""
    if not OmegaConf.has_resolver("now"):  # setting up again would replace the caller's resolvers
        setup_globals()
    store_params(params)
    named = ["hydra.job.name=ridecast", *overrides]  # or Hydra asks its global instance
    return config_loader(conf).load_configuration("config", named, RunMode.RUN, from_shell=False)
