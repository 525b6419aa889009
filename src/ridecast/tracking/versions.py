"""The versions of the project's model in MLflow's registry, and the aliases that name them."""

import re

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from ridecast.system.process import uninterrupted
from ridecast.tracking.store import Store

CHAMPION, CHALLENGER, PREVIOUS = "champion", "challenger", "previous"


def registered_name(store: Store) -> str:
    return re.sub("[/:]", "-", store.name).strip("-")


class Versions:
    def __init__(self, store: Store) -> None:
        self.client, self.name = store.client, registered_name(store)

    def aliases(self) -> dict[str, str]:
        """Return the number of the version that each alias names."""
        try:
            aliases = self.client.get_registered_model(self.name).aliases
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return {}
        return {alias: str(number) for alias, number in aliases.items()}

    def newest_first(self) -> list[ModelVersion]:
        quote = '"' if "'" in self.name else "'"
        found = self.client.search_model_versions(f"name = {quote}{self.name}{quote}")
        return sorted(found, key=lambda version: -int(version.version))

    def get(self, number: str) -> ModelVersion:
        return self.client.get_model_version(self.name, number)

    def uri(self, number: str) -> str:
        return f"models:/{self.name}/{number}"

    def tag(self, number: str, key: str, value: str) -> None:
        self.client.set_model_version_tag(self.name, number, key, value)

    def describe(self, number: str, text: str) -> None:
        self.client.update_model_version(self.name, number, text)

    def set_alias(self, alias: str, number: str) -> None:
        self.client.set_registered_model_alias(self.name, alias, number)

    @uninterrupted()
    def promote(self, number: str) -> None:
        """Make a version the champion, and remember the one before as `previous`."""
        if (before := self.aliases().get(CHAMPION, number)) != number:
            self.set_alias(PREVIOUS, before)
        self.set_alias(CHAMPION, number)
