"""Turning blocks into HTML, through the templates blocks.html and page.html."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from ridecast.report.page.blocks import Block


def to_html(blocks: Iterable[Block]) -> Markup:
    macros: Any = _templates().get_template("blocks.html").module
    return Markup(macros.show(blocks))


def to_page(**contents: object) -> bytes:
    return _templates().get_template("page.html").render(contents).encode()


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ridecast.report.page", "."),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates
