import random
import shutil
import subprocess
import sys

import pytest
from dvc.utils.serialize import load_yaml

import ridecast
from ridecast.config.composer import Composer
from ridecast.config.overrides import grid
from ridecast.config.params import Params
from ridecast.config.plan import Plan
from ridecast.config.resolved import Config
from ridecast.config.trees import parse_yaml, to_yaml
from ridecast.settings.errors import RidecastError
from tests.support import BIKES, ROOT, config, settings

PATH = f"data: {{path: {BIKES}}}\n"


@pytest.fixture
def composer(tmp_path):
    def composer(params=""):
        shutil.copytree(ROOT / "conf", tmp_path / "conf", dirs_exist_ok=True)
        (tmp_path / "params.yaml").write_text(PATH + params)
        return Composer(tmp_path)

    return composer


@pytest.mark.parametrize("preset", sorted(path.stem for path in ROOT.glob("conf/experiment/*")))
def test_every_preset_composes_and_survives_its_file(preset):
    composed = config(f"experiment={preset}")
    restored = Config.from_tree(parse_yaml(composed.to_yaml(), ""))
    assert (restored.settings, restored.choices["experiment"]) == (composed.settings, preset)


@pytest.mark.parametrize("group", ["data", "split", "features", "model", "train"])
def test_every_file_of_a_group_composes(group):
    base = "experiment=no_history" if group in ("model", "train") else ""
    for name in {path.stem for path in ROOT.glob(f"conf/{group}/*")} - {"none", "table"}:
        needs = "train.loss=squared" * (group == "model") + "data=bike_with_codes" * (
            group == "features"
        )
        assert config(f"{base} {needs} {group}={name}").choices[group] == name


@pytest.mark.parametrize("name", ["rate", "hidden", "epochs", "activation", "momentum"])
def test_every_grid_has_distinct_valid_jobs(composer, name):
    plan = Plan.make(composer(), [f"sweep={name}"], multirun=False)
    jobs = grid(plan.overrides, plan.composer.loader())
    assert plan.is_sweep
    assert len({repr(plan.composer.config(job).settings) for job in jobs}) == len(jobs) >= 12


def test_groups_then_preset_then_params_then_command_line(composer):
    with_params = composer("use: {experiment: tanh_full_batch}\ntrain: {lr: 1e-3, epochs: null}")
    train = with_params.config().settings.train
    assert (train.lr, train.epochs) == (0.001, 100)
    assert with_params.config(["train.lr=0.5"]).settings.train.lr == 0.5
    assert with_params.config(["experiment=usual_mlp"]).settings.train.epochs == 20
    assert with_params.config(["experiment=null"]).settings.train.epochs == 4
    assert with_params.config(["model=sigmoid"]).settings.model.hidden == (10,)
    assert "train.lr=0.001" in with_params.params.in_force(with_params.config().changes)


def test_values_stay_what_they_are(composer):
    chosen = composer(
        "use: {features: none}\nfeatures: {one_hot: [no, 'on']}\nmodel: {hidden: 8}"
    ).config()
    assert (chosen.settings.features.one_hot, chosen.settings.model.hidden) == (("no", "on"), (8,))


def test_a_list_replaces_the_one_before(composer):
    made = composer("use: {experiment: no_history}\nfeatures: {cyclical: [[day_of_week, 7]]}")
    assert made.config().settings.features.cyclical == (("day_of_week", 7),)
    assert made.config(["features.cyclical=[]"]).settings.features.cyclical == ()


def test_interpolation_follows_the_command_line():
    assert settings("train.weight_decay=${train.lr} train.lr=0.25").train.weight_decay == 0.25


def test_hydras_sweep_grammar(composer):
    typed = ["experiment=glob(*_batch)", "seed=range(1,3)", "model.hidden=[4,4],[]", "++train.lr=1"]
    made = composer()
    jobs = [made.config(job).settings for job in grid(typed, made.loader())]
    assert [(job.seed, job.model.hidden) for job in jobs] == [
        (1, (4, 4)),
        (1, ()),
        (2, (4, 4)),
        (2, ()),
    ]
    assert {(job.train.lr, job.train.batch_size) for job in jobs} == {(1, "all")}


@pytest.mark.parametrize(
    "text", ["Fahrräder", "自転車", "m³/h", "rides (in 1000)", "O'Brien & Co #1", "a=b", "1.10"]
)
def test_ordinary_text_needs_no_quotes(composer, text):
    for key in ("data.unit", "++data.unit"):  # the second is composed by Hydra
        assert composer().config([f"{key}={text}"]).settings.data.unit == text
    made = ridecast.configure(time="t", target="y", overrides=[f"data.unit={text}"])
    assert made.data.unit == text


@pytest.mark.parametrize(
    ("typed", "key", "values"),
    [
        ("data.unit=Räder,bikes,'a,ä'", "unit", ["Räder", "bikes", "a,ä"]),
        ("data.unit=choice(€,£)", "unit", ["€", "£"]),
        ("data={unit:€}", "unit", ["€"]),
        (
            "data.target=[Load [MW],2024],range (km)",
            "target",
            [("Load [MW]", "2024"), ("range (km)",)],
        ),
        ("data=glob(größe*,exclude=größer)", "unit", ["größe"]),
    ],
)
def test_ordinary_text_in_lists_and_sweeps(composer, tmp_path, typed, key, values):
    made = composer()
    for name in ("größe", "größer"):
        (tmp_path / f"conf/data/{name}.yaml").write_text(f"defaults: [bike, _self_]\nunit: {name}")
    jobs = grid([typed], made.loader())
    assert [getattr(made.config(job).settings.data, key) for job in jobs] == values


USERS_APP = """
from concurrent.futures import ThreadPoolExecutor
import hydra, ridecast
from hydra.core.config_store import ConfigStore
from hydra.core.utils import JobRuntime

def configure(seed):
    return ridecast.configure(time="t", target="y", overrides=["experiment=fast", f"seed={seed}"])

alone = list(ThreadPoolExecutor(4).map(configure, range(4)))
assert [settings.seed for settings in alone] == [0, 1, 2, 3]
ConfigStore.instance().store("params", {"mine": 1})
with hydra.initialize(version_base="1.2", job_name="mine"):
    assert list(ThreadPoolExecutor(4).map(configure, range(4))) == alone
    assert hydra.compose("params") == {"mine": 1}
    assert (str(hydra.version.getbase()), JobRuntime().get("name")) == ("1.2", "mine")
"""


def test_configure_on_threads_and_inside_a_users_hydra_app(tmp_path):
    (tmp_path / "app.py").write_text(USERS_APP)
    subprocess.run([sys.executable, "app.py"], cwd=tmp_path, check=True)


def test_the_command_line_replaces_an_axis_of_a_sweeps_file(composer):
    plan = Plan.make(composer(), ["sweep=rate", "seed=7"], multirun=False)
    assert len(grid(plan.overrides, plan.composer.loader())) == 4


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("train.lrr=1", "train.lrr is not a setting; did you mean train.lr?"),
        ("trian.lr=1", "trian is not a setting; did you mean train?"),
        ("train.lr.x=1", "train.lr.x is not a setting"),
        ("train.lr=-1", "train.lr must be above 0"),
        ("train.lr=nan", "train.lr must be a finite number"),
        ("train.lr=true", "train.lr must be a valid number, not true"),
        ("train.epochs=2.5", "train.epochs must be a valid integer"),
        ("train.batch_size=some", "train.batch_size must be a valid integer or 'all', not some"),
        ("train.quantile=0.9", "train.quantile has no effect unless loss=pinball"),
        ("model.activation=gelu", "'relu' or 'silu', not gelu"),
        ("model.hidden=0", "model.hidden needs 1 unit"),
        ("model.hidden=[99999,99999]", "ask for over"),
        ("experiment=no_history model.output=identity", "train.loss=poisson needs"),
        ("model.output=log", "it needs model.output=identity"),
        ("features.trend=true", "features.trend has no effect with features.history"),
        ("data.known=[rain]", "data.known names 'rain', which is not in numbers"),
        ("data.timezone=Mars", "data.timezone 'Mars' is not"),
        ("forecast.horizon=24", "forecast.horizon must be a valid string"),
        ("backtest.folds=0", "backtest.folds must be between"),
        ("split.test=soon", "split.test 'soon' is not a duration"),
        ("~train.lr", "train.lr is not set"),
        ("experiment=nope", "there is no conf/experiment/nope.yaml; there are fast, no_history"),
        ("train.lr", "cannot read 'train.lr' as KEY=VALUE"),
        ("train.lr=1,2", "add -m"),
        ("train.lr=0.1 ++train.lr=0.2", "sets 'train.lr' more than once"),
        ("data=null", "data must name a file"),
        ("split.test=0.2", "a number of rows, or a duration"),
        ("features.cyclical={}", "features.cyclical"),
        ("search.prune=false", "has no effect"),
        ("hydra/launcher=joblib", "needs -m"),
        ("-m train.lr=interval(0,1)", "needs a budget"),
        ("search.trials=3", "needs a range"),
        ("compute.worker=2", "did you mean compute.workers?"),
        ("-m seed=range(1000000000)", "more than 10,000 jobs"),
    ],
)
def test_a_bad_command_line_gets_its_cause(composer, typed, cause):
    def compose_all():
        plan = Plan.make(composer(), typed.removeprefix("-m").split(), typed.startswith("-m"))
        return [plan.composer.config(job) for job in grid(plan.overrides, plan.composer.loader())]

    with pytest.raises(RidecastError) as error:
        compose_all()
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ("train: {rate: 1}", "train.rate is not a setting"),
        ("use: {optimiser: x}", "use.optimiser is not a choice"),
        ("sweep: rate", "sweep is not a setting"),
        ("model: tanh", "with use.model"),
        ("train: [", "not valid YAML"),
    ],
)
def test_a_bad_params_file_gets_its_cause(composer, params, cause):
    with pytest.raises(RidecastError, match=cause):
        composer(params).config()


def test_a_path_in_conf_is_never_silently_overruled(composer, tmp_path):
    made, file = composer(), tmp_path / "conf/data/bike.yaml"
    file.write_text(file.read_text() + "path: other.csv\n")
    with pytest.raises(RidecastError, match="disagree"):
        made.config()


def test_writing_params_keeps_the_comments(tmp_path):
    shutil.copy(ROOT / "params.yaml", tmp_path)
    written = Params({"model": "tanh"}, {"train.clip": 1e-05, "model.hidden": [3]}, "a b.csv")
    written.write(tmp_path)
    assert Params.read(tmp_path) == written
    assert "# a file's name in each folder" in (tmp_path / "params.yaml").read_text()


def test_dvc_reads_any_name_as_it_was_written(tmp_path):
    chance, signs = random.Random(0), "a1 ?:,-#[]{}&*!|>'\"%@`~=\\é🚲"
    names = ["".join(chance.choices(signs, k=chance.randint(1, 5))) for _ in range(2000)]
    names += ["Holiday?", "12:30", "no", "1e3", "null", "2024-01-01", "a b " * 50 + "c"]
    (tmp_path / "config.yaml").write_bytes(to_yaml({"data": {"known": names}}))
    shutil.copy(ROOT / "params.yaml", tmp_path)
    Params({}, {"data.known": names}, BIKES).write(tmp_path)
    for file in ("config.yaml", "params.yaml"):
        assert load_yaml(tmp_path / file)["data"]["known"] == names
