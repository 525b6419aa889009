"""Parsing an MLflow URI (a database, a folder or a server), and checking that it answers."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests
from mlflow import MlflowClient
from sqlalchemy import make_url
from sqlalchemy.exc import DBAPIError

from ridecast.settings.errors import RidecastError, require, root_cause
from ridecast.tracking.mlflow_internals import Database

TIMEOUT = 4  # seconds for a store's first answer
SIGN_IN_TIMEOUT = 15  # for a hosted service, which checks credentials first
ADVICE = "start it, or unset MLFLOW_TRACKING_URI to use the project's own store"


@dataclass(frozen=True)
class Address:
    uri: str
    file: Path | None = None  # the database, if it is SQLite

    @classmethod
    def of(cls, uri: str, root: Path) -> Self:
        """Parse a URI, resolving a relative path against the project's root."""
        match _scheme(uri):
            case "sqlite":
                url = make_url(uri)
                name = (url.database or ":memory:").removeprefix("file:")
                require(name != ":memory:", f"{uri} names no file, so its runs would be lost")
                file = root / name
                return cls(url.set(database=file.as_posix()).render_as_string(), file)
            case "file":
                return cls((root / url2pathname(uri, require_scheme=True)).as_uri())
            case "":
                return cls((root / uri).as_uri())
        return cls(uri)

    @property
    def is_database(self) -> bool:
        return _scheme(self.uri) in ("sqlite", "postgresql", "mysql", "mssql")

    @property
    def is_http(self) -> bool:
        return _scheme(self.uri) in ("http", "https")

    @property
    def is_server(self) -> bool:
        """Whether the store is a service, which keeps the runs' files and has a UI of its own."""
        return not self.is_database and _scheme(self.uri) != "file"

    @property
    def label(self) -> str:
        """The address to show in a message, without any user or password."""
        if self.is_database:
            url = make_url(self.uri)
            return str(self.file or ":".join(map(str, filter(None, [url.host, url.port]))) or url)
        return urlsplit(self.uri).netloc.rpartition("@")[2] if self.is_http else self.uri

    @property
    def link(self) -> str:
        """The address of an HTTP server's UI, without any user or password."""
        return urlsplit(self.uri)._replace(netloc=self.label).geturl().rstrip("/")

    def require_answer(self) -> None:
        """Refuse a store that is down, for which MLflow would wait and retry for minutes."""
        if self.is_database:
            self._require_database()
        elif self.is_server:
            answers = _http_answers(self.uri) if self.is_http else _service_answers(self.uri)
            require(answers, f"the MLflow server at {self.label} does not answer: {ADVICE}")

    def _require_database(self) -> None:
        if self.file:
            self.file.parent.mkdir(parents=True, exist_ok=True)
        name = f"the MLflow database at {self.label}"
        try:
            engine = Database(self.uri).engine
            answers = _ends_within(TIMEOUT, lambda: engine.connect().invalidate())
        except ImportError as error:
            raise RidecastError(f"{name} needs its driver installed: {error}") from None
        except DBAPIError as error:
            raise RidecastError(f"cannot connect to {name}: {root_cause(error)}") from None
        require(answers, f"{name} does not answer: {ADVICE}")


def _scheme(uri: str) -> str:
    """Return a URI's scheme without any database driver, or "" for a plain path."""
    if uri in ("databricks", "databricks-uc"):  # MLflow takes any other bare word for a folder
        return uri
    scheme = urlsplit(uri).scheme.partition("+")[0]
    return scheme if len(scheme) > 1 else ""  # one letter is a Windows drive


def _http_answers(server: str) -> bool:
    try:
        with suppress(requests.exceptions.SSLError):  # MLflow may know the certificate
            requests.get(f"{server.rstrip('/')}/health", timeout=TIMEOUT, allow_redirects=False)
    except requests.RequestException:
        return False
    return True


def _service_answers(uri: str) -> bool:
    client = MlflowClient(uri)
    return _ends_within(SIGN_IN_TIMEOUT, lambda: client.search_experiments(max_results=1))


def _ends_within(seconds: float, call: Callable[[], object]) -> bool:
    """Return whether a call ends in time, and raise its error if it fails."""
    errors: list[Exception] = []

    def run() -> None:
        try:
            call()
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)  # an executor would wait for it at exit
    thread.start()
    thread.join(seconds)
    has_ended = not thread.is_alive()
    if errors:
        raise errors[0]
    return has_ended
