"""The rule by which the pipeline's new model, the challenger, takes the champion's place."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

from ridecast.config.trees import flatten
from ridecast.forecasting.calibration import WITH_FUTURE
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.live.archive import quantity_name
from ridecast.report.terminal import number
from ridecast.settings.errors import RidecastError
from ridecast.settings.run import Settings

# These settings say where the table is or how a model is tested, and change no model.
INCIDENTAL = ("data.path", "data.unit", "forecast.refuse_past", "split.test", "backtest.")
ROUNDING = 1e-9  # scores that differ by less than this share are equal
LEAST_COVERAGE = 0.5  # of the 80% interval, in a backtest that is not broken
# Since the champion's own backtest: the growth of the MAE relative to the best baseline's, and of
# the MAE itself. The latter alone is no fault, as demand may have grown.
MOST_SLIPPING, MOST_GROWTH = 1.25, 3


@dataclass(frozen=True)
class BacktestSummary:
    """The scores of a backtest by which a challenger is judged."""

    scored_rows: str  # their number and period in words, which two backtests must share
    mae: float
    quantile_loss: float
    coverage_80: float | None
    baseline_mae: float  # of the best one

    @classmethod
    def of(cls, scores: dict[str, Any]) -> Self:
        rows = "{rows:,} values from {from:.10} to {to:.10}".format_map(scores)
        own, baseline = scores[WITH_FUTURE], scores[scores["best_baseline"]]["mae"]
        return cls(rows, own["mae"], own["quantile_loss"], own["coverage_80"], baseline)


class Decision(NamedTuple):
    is_promoted: bool
    reason: str


def decide(
    challenger: TrainedModel,
    summary: BacktestSummary,
    champion: TrainedModel,
    champions_summary: BacktestSummary | None,
    backtest: Callable[[Settings], BacktestSummary],
) -> Decision:
    """Decide whether the challenger becomes the champion, and say why.

    `summary` is of the challenger's backtest, and `champions_summary` of the one that the champion
    had when it was registered. `backtest` tests any settings on the challenger's table.
    """
    new, old = (quantity_name(m.settings.data, m.ranges.grid) for m in (challenger, champion))
    if new != old:
        return Decision(False, f"it forecasts {new}, and the champion {old}")
    if (last := challenger.ranges.last_time) < champion.ranges.last_time:
        return Decision(False, f"its table ends at {last}, earlier than the champion's did")
    if _essentials(challenger.settings) == _essentials(champion.settings):
        if fault := _fault(summary, champions_summary):
            return Decision(False, f"its backtest looks broken, as {fault}")
        return Decision(
            True, "it has the champion's settings, the newest data and a sound backtest"
        )

    try:
        rival = backtest(_on_same_task(champion.settings, challenger.settings))
    except RidecastError as error:
        return Decision(False, f"the champion's settings cannot be backtested beside it ({error})")
    if rival.scored_rows != summary.scored_rows:
        cause = f"{summary.scored_rows}, against {rival.scored_rows}"
        return Decision(
            False, f"its backtest has other series or days than the champion's ({cause})"
        )
    pairs = {
        "MAE": (summary.mae, rival.mae),
        "quantile loss": (summary.quantile_loss, rival.quantile_loss),
    }
    is_no_worse = all(own <= other * (1 + ROUNDING) for own, other in pairs.values())
    figures = ", ".join(f"{name} {number(a)} against {number(b)}" for name, (a, b) in pairs.items())
    how = "no worse" if is_no_worse else "worse"
    reason = f"its settings backtest {how} than the champion's on the same folds ({figures})"
    return Decision(is_no_worse, reason)


def _essentials(settings: Settings) -> dict[str, Any]:
    every = flatten(asdict(settings)) | {"forecast.models": settings.models}
    return {key: value for key, value in every.items() if not key.startswith(INCIDENTAL)}


def _on_same_task(champion: Settings, challenger: Settings) -> Settings:
    """Give the champion's settings the challenger's file, horizon, quantiles and folds."""
    task = challenger.forecast
    forecast = replace(
        champion.forecast,
        horizon=task.horizon,
        delay=task.delay,
        quantiles=task.quantiles,
        totals=task.totals,
    )
    data = replace(champion.data, path=challenger.data.path)
    split = replace(champion.split, test=challenger.split.test)
    return replace(
        champion, data=data, forecast=forecast, split=split, backtest=challenger.backtest
    )


def _fault(summary: BacktestSummary, first: BacktestSummary | None) -> str:
    """Say what is wrong with a backtest, given the one that the same settings had before."""
    if summary.coverage_80 is not None and summary.coverage_80 < LEAST_COVERAGE:
        return f"its 80% interval held only {summary.coverage_80:.0%} of the actuals"
    was = first.mae / first.baseline_mae if first and first.baseline_mae else 1
    if summary.mae > MOST_SLIPPING * was * summary.baseline_mae > 0:
        if summary.mae > summary.baseline_mae:
            return (
                f"its MAE is {number(summary.mae)}, and a baseline's {number(summary.baseline_mae)}"
            )
        if first and summary.mae > MOST_GROWTH * first.mae > 0:
            return f"its MAE is {number(summary.mae)}, where the champion's was {number(first.mae)}"
    return ""
