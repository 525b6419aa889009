"""Every setting of a run, typed and frozen. docs/settings.md explains each one."""

from dataclasses import dataclass, replace

from ridecast.nn import Architecture, Recipe
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import RidecastError, repeated, require
from ridecast.settings.spans import parse_span

AUTO = "auto"
BLEND = ("network", "pretrained", "linear")
MAX_WEIGHTS = 50_000_000
MAX_QUANTILES, MAX_GROUPINGS = 199, 12


def _magnitude(length: int | str, setting: str) -> float:
    if isinstance(length, int):
        return length
    return 1 if length == AUTO else parse_span(length, setting).total_seconds()


@dataclass(frozen=True, kw_only=True)
class SplitSettings:
    """The validation and test lengths: each a number of observed steps, a duration or `auto`."""

    valid: int | str
    test: int | str

    def __post_init__(self) -> None:
        require(_magnitude(self.valid, "valid") >= 0, "valid must be 0 or more")
        require(_magnitude(self.test, "test") > 0, "test must be above 0")


@dataclass(frozen=True, kw_only=True)
class ForecastSettings:
    horizon: str
    delay: str
    total: bool
    models: tuple[str, ...] = ()  # none leaves the choice to `Settings.models`
    quantiles: tuple[float, ...] = ()
    totals: str = ""  # the length of each, by default the horizon
    groups: tuple[str, ...] = ()  # each a column, or several joined by +
    refuse_past: bool = False  # whether a horizon that is already over is an error

    def __post_init__(self) -> None:
        require(parse_span(self.horizon, "horizon"), "horizon must be longer than 0")
        parse_span(self.delay, "delay")
        require(not repeated(self.models), "models must name each model once")
        require(all(0 < one < 1 for one in self.quantiles), "quantiles must lie between 0 and 1")
        require(len({*self.quantiles}) == len(self.quantiles), "quantiles must name each one once")
        require(len(self.quantiles) <= MAX_QUANTILES, f"quantiles takes at most {MAX_QUANTILES}")
        require(parse_span(self.totals or "1h", "totals"), "totals must be longer than 0")
        require(not repeated(self.groups), "groups must name each grouping once")
        require(len(self.groups) <= MAX_GROUPINGS, f"groups takes at most {MAX_GROUPINGS}")

    @property
    def groupings(self) -> list[tuple[str, ...]]:
        """The columns of each entry of `groups`."""
        return [tuple(name.strip() for name in entry.split("+")) for entry in self.groups]


@dataclass(frozen=True, kw_only=True)
class BacktestSettings:
    folds: int
    fold: str

    def __post_init__(self) -> None:
        require(1 <= self.folds <= 1000, "folds must be between 1 and 1000")
        require(_magnitude(self.fold, "fold") > 0, "fold must be longer than 0")


@dataclass(frozen=True, kw_only=True)
class FeatureSettings:
    history: bool
    draws: float
    drift: float
    blank: float
    half_lives: tuple[str, ...]
    one_hot: tuple[str, ...]
    cyclical: tuple[tuple[str, float], ...]  # not a mapping, which Hydra would merge
    standard: tuple[str, ...]
    as_is: tuple[str, ...]
    recent: tuple[str, ...]
    windows: tuple[str, ...]
    trend: bool
    calendar: bool
    center_target: bool
    fit_on_all_rows: bool

    def __post_init__(self) -> None:
        if self.history:
            require(0 < self.draws <= 1000, "draws must be above 0 and at most 1000")
            require(0 <= self.drift <= 1, "drift must lie between 0 and 1")
            require(0 <= self.blank < 1, "blank must be at least 0 and below 1")
        else:
            require(self.columns, "one_hot, cyclical, standard, as_is and recent are all empty")
        for name, value in vars(self).items():
            applies = (name in ("history", "draws", "drift", "blank", "half_lives")) == self.history
            mode = "with" if self.history else "without"
            require(applies or not value, f"{name} has no effect {mode} features.history")
        require(all(period > 0 for _, period in self.cyclical), "cyclical needs periods above 0")
        for name in ("windows", "half_lives"):
            lengths = [parse_span(text, name) for text in getattr(self, name)]
            require(all(lengths), f"{name} must be longer than 0")
        require(bool(self.recent) == bool(self.windows), "recent and windows need each other")

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.one_hot, *dict(self.cyclical), *self.standard, *self.as_is, *self.recent)


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Architecture):
    members: int

    def __post_init__(self) -> None:
        super().__post_init__()
        require(1 <= self.members <= 1000, "members must be between 1 and 1000")
        weights = self.members * sum(rows * columns for rows, columns in self.shapes(64, 1))
        require(weights <= MAX_WEIGHTS, f"hidden and members ask for over {MAX_WEIGHTS:,} weights")


@dataclass(frozen=True, kw_only=True)
class TrainSettings(Recipe):
    lr: float
    weight_decay: float

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.lr > 0, "lr must be above 0")
        require(self.weight_decay >= 0, "weight_decay must be 0 (off) or more")


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int
    data: DataSettings
    forecast: ForecastSettings
    split: SplitSettings
    backtest: BacktestSettings
    features: FeatureSettings
    model: ModelSettings
    train: TrainSettings

    def __post_init__(self) -> None:
        require(self.seed >= 0, "seed must be 0 or more")
        # The table is read by `data` alone, which must therefore name the columns of the groups.
        attributes = dict.fromkeys([*self.data.attributes, *[*c for c in self.forecast.groupings]])
        object.__setattr__(self, "data", replace(self.data, attributes=tuple(attributes)))
        is_log, is_poisson = self.model.output == "log", self.train.loss == "poisson"
        if self.features.history and (self.model.output != "identity" or is_poisson):
            raise RidecastError(
                "features.history predicts a change from the usual value, which may be below 0: it "
                "needs model.output=identity and a loss other than poisson"
            )
        for name in self.features.columns:
            require(name not in self.data.target, f"{name!r} is a target, so it is no feature")
            if name in self.data.covariates and name not in self.data.known:
                cause = f"the features need the future of {name!r}"
                raise RidecastError(f"{cause}, but it is not in data.known")
        if is_poisson and not is_log:
            cause = "train.loss=poisson needs predictions above 0"
            raise RidecastError(f"{cause}: set model.output=log, or another loss")
        if is_log and self.features.center_target:
            cause = "model.output=log cannot reach a centred target"
            raise RidecastError(f"{cause}: set features.center_target=false")
        if self.train.dropout and not self.model.hidden:
            raise RidecastError("train.dropout has no effect without a hidden layer: set it to 0")

    @property
    def models(self) -> tuple[str, ...]:
        """The kinds of model that forecast. By default a network without history stands alone."""
        return self.forecast.models or (BLEND if self.features.history else ("network",))

    @property
    def country_in_use(self) -> str:
        """The value of `data.country`, or "" if no feature reads the calendar."""
        is_read = self.features.history or self.features.calendar or self.models != ("network",)
        return self.data.country if is_read else ""
