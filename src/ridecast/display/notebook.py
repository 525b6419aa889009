"""Telling whether the code runs in a notebook, and writing to one."""

import io
import sys
from collections.abc import Sequence
from html import escape
from textwrap import shorten
from typing import Any

import pandas as pd

MOST_NOTES, LONGEST_NOTE, LONGEST_NAME = 10, 600, 60


def in_notebook() -> bool:
    """Whether this process is the kernel of a notebook, as in Jupyter, VS Code or Colab."""
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


class NotebookLine(io.StringIO):
    """A stream for a progress bar, in which each text replaces the one before.

    Carriage returns would do that on the screen, but an exported notebook would list every text.
    """

    encoding = "utf-8"  # or tqdm draws with # signs
    _output: Any = None

    def write(self, text: str) -> int:
        shown = {"text/plain": text.strip()}
        if self._output:
            self._output.update(shown, raw=True)
        elif text.strip():
            display = sys.modules["IPython"].display.display
            self._output = display(shown, raw=True, display_id=True)
        return len(text)


def short_name(name: str) -> str:
    """Cut the middle out of a long name, as its start and its end tell it from others."""
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}\u2026{name[-half:]}"


def card(
    title: str, lines: Sequence[str], cells: pd.DataFrame, footer: str, notes: Sequence[str] = ()
) -> str:
    """Return HTML of a title, sentences, a table of texts and notes. Every text is escaped."""
    shown = [shorten(note, LONGEST_NOTE, placeholder=" \u2026") for note in notes[:MOST_NOTES]]
    if len(notes) > MOST_NOTES:
        shown += [f"And {len(notes) - MOST_NOTES:,} more in .notes."]
    items = "".join(f"<li>{escape(note)}</li>" for note in shown)
    table = cells.map(short_name).rename(columns=short_name).to_html(index=False, border=0)
    parts = [
        f"<p><b>{escape(title)}</b></p>",
        *(f"<p>{escape(line)}</p>" for line in lines),
        f'<div style="overflow-x: auto">{table}</div>' if len(cells) else "",
        f"<ul>{items}</ul>" if items else "",
        f'<p style="opacity: 0.7">{escape(footer)}</p>',
    ]
    # These classes keep MathJax from reading the text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
