"""Storing a Forecast or a Backtest with its types, for a later stage to read back."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from ridecast.system.files import intact, to_json


def result_files(result: Any) -> dict[str, bytes]:
    """Store each DataFrame of a result as Parquet, and its other fields as JSON."""
    tables = {name: one for name, one in vars(result).items() if isinstance(one, pd.DataFrame)}
    names = (one.name for one in fields(result) if one.compare and one.name not in tables)
    others = {name: getattr(result, name) for name in names}
    files = {f"{name}.parquet": table.to_parquet(index=False) for name, table in tables.items()}
    return files | {"result.json": to_json({"tables": list(tables), "fields": others})}


def load_result[T](kind: type[T], folder: Path) -> T:
    with intact(folder):
        saved = json.loads((folder / "result.json").read_bytes())
        tables = {name: pd.read_parquet(folder / f"{name}.parquet") for name in saved["tables"]}
        return kind(**tables, **saved["fields"])
