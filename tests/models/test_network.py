from dataclasses import replace

import numpy as np
import pytest

import ridecast
from ridecast.series.rows import REPEAT, TARGET, times_of
from ridecast.settings.errors import RidecastError
from ridecast.system.files import replace_folder, replacing
from tests.support import QUICK, QUICK_COLUMNS, ROOT, UCI, bikes, needs_public, train

LEAKY = {"tanh_full_batch", "sigmoid_online"}
PRESETS = {path.stem for path in (ROOT / "conf/experiment").glob("*.yaml")}


def metrics_of(overrides):
    return train(overrides).metrics


def test_tanh_full_batch_reaches_the_published_errors():
    metrics = metrics_of("experiment=tanh_full_batch")
    assert 0.36 <= metrics["train"]["mse_scaled"] <= 0.41
    assert 0.56 <= metrics["valid"]["mse_scaled"] <= 0.63


def test_sigmoid_online_reaches_the_measured_errors():
    metrics = metrics_of("experiment=sigmoid_online")
    assert metrics["train"]["mse_scaled"] <= 0.07
    assert metrics["test"]["mse_scaled"] <= 0.19
    assert "valid" not in metrics


def test_no_history():
    assert metrics_of("experiment=no_history")["valid"]["mse_scaled"] <= 0.10


@pytest.mark.parametrize("preset", ["null", *sorted(PRESETS)])
def test_only_the_reference_presets_see_past_the_training_rows(preset):
    overrides = (
        "train.epochs=1 train.patience=0 model.members=1 forecast.models=network"
        + f" experiment={preset}" * (preset != "null")
    )
    first = train(overrides)
    model, dataset = first.network, first.dataset
    changed = bikes(overrides).copy()
    later = times_of(changed) > dataset.parts["train"].times[-1]
    for name, column in changed.drop(columns=REPEAT).items():
        changed[name] = column if column.dtype == float else column.astype("str")
        changed.loc[later, name] = column[later] * 3 + 1 if column.dtype == float else "new"
    other = train(overrides, changed).network
    assert (other.encoding == model.encoding) == (preset not in LEAKY)
    assert np.array_equal(other.weights, model.weights) == (preset not in LEAKY)


def test_metrics_of_a_known_error():
    dataset = (evaluation := train(QUICK)).dataset
    errors = {name: np.resize([3, -4], rows.actual.shape) for name, rows in dataset.parts.items()}
    predictions = {name: rows.actual + errors[name] for name, rows in dataset.parts.items()}
    expected = {"mae": 3.5, "rmse": 12.5**0.5, "mse_scaled": 12.5 / 181.3876**2}
    assert replace(evaluation, forecasts=predictions).metrics["test"] == pytest.approx(expected)


@needs_public
@pytest.mark.parametrize("preset", ["fast", "no_history"])
def test_casual_and_registered_together(preset):
    targets = f"data.path={UCI} data.target=[casual,registered]"
    valid = metrics_of(f"{targets} experiment={preset} model.members=1")["valid"]
    assert list(valid["by_series"]) == ["casual", "registered"]
    assert all(errors["mse_scaled"] < 0.35 for errors in valid["by_series"].values())


def test_rows_without_a_target_are_neither_learned_nor_scored():
    table = bikes().copy()
    table.iloc[::10, 0] = np.nan
    evaluation = train(QUICK, table)
    model, dataset = evaluation.network, evaluation.dataset
    assert sum(len(rows.times) for rows in dataset.parts.values()) == table[TARGET].count()
    assert dataset.without_target == table[TARGET].isna().sum()
    assert np.isfinite(model.weights).all()


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("experiment=usual_mlp train=momentum train.lr=50", r"epoch 1: lower train\.lr \(now 50\)"),
        ("experiment=usual_mlp train.lr=1000", "diverged in epoch 1"),
        (f"{QUICK} train.weight_decay=1e6", "or train.weight_decay"),
        (f"{QUICK} split.valid=0 train.patience=3", "early stopping needs validation rows"),
    ],
)
def test_a_training_that_cannot_work_says_why(overrides, cause):
    with pytest.raises(RidecastError, match=cause):
        train(overrides)


def test_a_wild_validation_value_is_named_as_a_cause():
    table = bikes().copy()
    table.iloc[[-1000, -990], table.columns.get_loc("temp")] = 1e9, -1e9
    with pytest.raises(RidecastError, match="look in the validation rows"):
        train(QUICK_COLUMNS, table)


def test_a_log_link_refuses_a_negative_target():
    with pytest.raises(RidecastError, match="goes below 0"):
        train(QUICK_COLUMNS, bikes().assign(**{TARGET: bikes()[TARGET] - 5}))


@pytest.mark.parametrize(
    "design", [f"{QUICK} model.members=2", f"{QUICK_COLUMNS} model.bias=false model.hidden=[]"]
)
def test_a_saved_model_is_the_same(tmp_path, design):
    model = train(design).model
    ridecast.save(model, tmp_path / "m")
    loaded = ridecast.load(tmp_path / "m")
    assert (loaded.settings, loaded.models[0].inputs) == (model.settings, model.models[0].inputs)
    assert replace(loaded).stored.files() == model.stored.files()  # as written anew
    before, after = (ridecast.predict(one, bikes()).table for one in (model, loaded))
    assert before.equals(after)


def test_a_model_that_is_replaced_while_it_is_read_opens_whole(tmp_path, monkeypatch):
    old, new = (train(f"{QUICK} seed={seed}").model for seed in (0, 1))
    ridecast.save(old, tmp_path)

    def read_and_replace(path):
        monkeypatch.undo()
        content = path.read_bytes()
        ridecast.save(new, tmp_path)
        return content

    monkeypatch.setattr(type(tmp_path), "read_bytes", read_and_replace)
    assert ridecast.load(tmp_path).stored.files() == new.stored.files()


def test_saving_never_replaces_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(RidecastError, match="holds other things"):
        ridecast.save(train(QUICK).model, tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_failed_write_keeps_the_folder_before(tmp_path):
    replace_folder(tmp_path / "m", {"a": b"old"})
    with pytest.raises(RidecastError, match="full"), replacing(tmp_path / "m"):
        raise OSError("disk full")
    assert [path.read_bytes() for path in tmp_path.glob("*/*")] == [b"old"]
