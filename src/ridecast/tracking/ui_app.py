"""The web application of `ridecast ui`: MLflow's own, with ridecast's defaults in its page."""

import json
import logging
import os
from pathlib import Path

from ridecast.tracking.mlflow_internals import HANDLERS_LOGGER, server_app
from ridecast.tracking.saved_view import view_state
from ridecast.tracking.store import Store

ROOT_VARIABLE = "RIDECAST_UI_PROJECT"  # tells the server's process which project it serves
SCRIPT = Path(__file__).with_name("browser_defaults.js")
# On the Compare page, pictures would squeeze the list of files to their left until no name shows.
FILE_LIST = 'div:has(+ div > div > div[style*="min-width"][style*="overflow: auto"])'
STYLE = f"<style>{FILE_LIST} {{ min-width: 160px }}</style>"
HARMLESS = (
    # For each file, the page first asks for a link to cloud storage, and then does without.
    "Presigned download is not supported",
    # MLflow passes Ctrl-C on to the server, which so gets it twice and cancels its own shutdown.
    "asyncio.exceptions.CancelledError",
)


def create_app() -> object:
    """Return the ASGI application. Uvicorn calls this in the server's process."""
    store = Store(Path(os.environ[ROOT_VARIABLE]))
    logging.getLogger(HANDLERS_LOGGER).addFilter(_is_real_error)
    logging.getLogger("uvicorn.error").addFilter(_is_real_error)
    return server_app(lambda page: _with_defaults(page, store))


def _with_defaults(page: str, store: Store) -> str:
    # With `<` escaped, no name of a param can end the script element.
    arguments = json.dumps([store.experiment_id, view_state(store)]).replace("<", r"\u003c")
    script = f"<script>{SCRIPT.read_text('utf-8')}setBrowserDefaults(...{arguments});</script>"
    return page.replace("</head>", f"{script}{STYLE}</head>")


def _is_real_error(record: logging.LogRecord) -> bool:
    return not any(text in record.getMessage() for text in HARMLESS)
