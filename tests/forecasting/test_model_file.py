"""Models that earlier versions saved. Add a folder for each new format, and never rewrite one."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.forecasting.model_file import FORMAT_VERSION
from ridecast.series.queries import Queries
from tests.support import panel_of

SAVED = Path(__file__).with_name("saved")


@pytest.mark.parametrize("folder", sorted(SAVED.glob("format_*")), ids=lambda path: path.name)
def test_it_opens_and_forecasts_as_it_did(folder):
    found = ridecast.predict(ridecast.load(folder), pd.read_csv(SAVED / "table.csv")).table
    expected = pd.read_csv(folder / "forecast.csv", parse_dates=["origin", "time"])
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=1e-4)


@pytest.mark.parametrize("folder", sorted(SAVED.glob("format_*")), ids=lambda path: path.name)
def test_it_keeps_its_id_even_if_saved_again(folder, tmp_path):
    ridecast.save(ridecast.load(folder), tmp_path / "copy")
    saved = json.loads((folder / "model.json").read_bytes())["model_id"]
    assert ridecast.load(folder).stored.id == ridecast.load(tmp_path / "copy").stored.id == saved


def test_a_changed_copy_has_another_id():
    model = ridecast.load(SAVED / "format_1_history")
    assert replace(model, data_hash="other").stored.id != model.stored.id


def test_format_1_takes_the_inputs_that_it_was_trained_with():
    old, new = (ridecast.load(SAVED / f"format_{n}_history").models[0] for n in (1, 2))
    table = ridecast.read(
        SAVED / "table.csv", chosen := ridecast.load(SAVED / "format_1_history").settings
    )
    queries = Queries.observed(panel := panel_of(table, chosen), range(panel.end - 9, panel.end))
    named = replace(old.encoding, inputs=new.inputs)
    np.testing.assert_array_equal(
        *(one.encode(panel, queries).inputs for one in (old.encoding, named))
    )


def test_the_present_format_is_among_them():
    assert list(SAVED.glob(f"format_{FORMAT_VERSION}_*"))


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("weights.npz", lambda content: content[:200], "changed or cut short"),
        ("model.json", lambda content: content.replace(b'"seed": 0', b'"seed": 1'), "changed"),
        ("model.json", lambda content: content[:200], "not a whole model"),
        ("model.json", lambda content: b"[]", "not a whole model"),
        ("model.json", lambda content: b'{"format_version": 99}', "format 99: upgrade ridecast"),
    ],
)
def test_a_damaged_or_newer_one_is_refused(tmp_path, name, change, cause):
    folder = Path(shutil.copytree(SAVED / "format_1_history", tmp_path / "model"))
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(ridecast.RidecastError, match=cause):
        ridecast.load(folder)


def test_line_ends_and_indents_are_no_damage(tmp_path):
    folder = Path(shutil.copytree(SAVED / "format_1_history", tmp_path / "model"))
    saved = json.loads((folder / "model.json").read_bytes())
    (folder / "model.json").write_text(json.dumps(saved, indent=4), newline="\r\n")
    assert ridecast.load(folder).data_hash == saved["data_hash"]
