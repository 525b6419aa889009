"""Moving the alias `champion`: by the pipeline's rule, or by hand."""

import json
from dataclasses import asdict
from pathlib import Path

from ridecast.config.composer import Composer
from ridecast.config.plan import Plan
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.ingest.read import ingest
from ridecast.live.turned_down import forget_turned_down, record_turned_down
from ridecast.project.challenge import BacktestSummary, Decision, decide
from ridecast.settings.errors import RidecastError, require
from ridecast.settings.run import Settings
from ridecast.sweeps.folds import backtest_in_pool
from ridecast.system.files import digest, to_json
from ridecast.system.installed import ARITHMETIC, code_hash
from ridecast.tracking.registry import fetch_model
from ridecast.tracking.store import Store
from ridecast.tracking.versions import CHALLENGER, CHAMPION, Versions

# Tags of a version. The UI hides those under `mlflow.`.
BACKTEST = "mlflow.ridecast.backtest"  # its own backtest
BACKTEST_HASH = "mlflow.ridecast.backtest_hash"  # a hash of that backtest's settings, rows and code
REPLACED = "mlflow.ridecast.replaced"  # the champion whose place it took
TRAINED_THROUGH = "trained_through"


def challenge(store: Store, number: str, model: TrainedModel, summary: BacktestSummary) -> str:
    """Make a version the challenger, and the champion if it earns that. Return what to print."""
    versions = Versions(store)
    versions.set_alias(CHALLENGER, number)
    versions.tag(number, TRAINED_THROUGH, model.ranges.last_time)
    versions.tag(number, BACKTEST, json.dumps(asdict(summary)))
    versions.tag(number, BACKTEST_HASH, _backtest_hash(model.settings, model.data_hash))
    champion = versions.aliases().get(CHAMPION)
    if champion == number:
        forget_turned_down(store.root, model.stored.id)
        return "It is the champion."
    if not champion:
        decision = Decision(True, "there was none")
    elif versions.get(number).tags.get(REPLACED) == champion:
        decision = Decision(False, "it was the champion, and someone went back to the one before")
    else:
        decision = _against(champion, store, model, summary)

    if decision.is_promoted:
        versions.describe(number, f"Became champion, as {decision.reason}.")
        versions.promote(number)
        if champion:
            versions.tag(number, REPLACED, champion)
        forget_turned_down(store.root, model.stored.id)
        return f"It is the new champion, as {decision.reason}."
    versions.describe(number, f"Turned down, as {decision.reason}.")
    record_turned_down(store.root, model.stored.id, decision.reason)
    return (
        f"It was turned down, as {decision.reason}. Version {champion} stays the champion.\n"
        "To promote the new model all the same: ridecast champion challenger"
    )


def promote_by_hand(root: Path, wanted: str) -> str:
    """Make a version, given by its number or an alias, the champion."""
    versions = Versions(store := Store(root))
    aliases = versions.aliases()
    number = aliases.get(wanted.removeprefix("@"), wanted)
    known = [str(version.version) for version in versions.newest_first()]
    require(number in known, f"there is no version {wanted!r}: `ridecast champion` lists them")
    if number == aliases.get(CHAMPION):
        return f"Version {number} is the champion already."
    model = fetch_model(root, versions.uri(number))  # so that what is served can be loaded
    versions.promote(number)
    forget_turned_down(store.root, model.stored.id)
    if CHAMPION in aliases and (before := versions.get(aliases[CHAMPION]).tags.get("model_id")):
        record_turned_down(store.root, before, f"version {number} was put in its place by hand")
    back = " To go back: ridecast champion previous" * (CHAMPION in aliases)
    return f"Version {number}, trained through {model.ranges.last_time}, is the champion.{back}"


def list_versions(root: Path) -> str:
    versions = Versions(Store(root))
    aliases, lines = versions.aliases(), []
    for version in versions.newest_first():
        facts = [alias for alias, number in aliases.items() if number == str(version.version)]
        facts += [f"model {version.tags.get('model_id', 'unknown')[:8]}"]
        if last := version.tags.get(TRAINED_THROUGH):
            facts += [f"trained through {last}"]
        lines += [f"Version {version.version}: {', '.join(facts)}. {version.description or ''}"]
    require(lines, "no model is registered yet: run `ridecast repro`")
    return "\n".join(map(str.strip, lines))


def _against(
    champion: str, store: Store, challenger: TrainedModel, summary: BacktestSummary
) -> Decision:
    versions, root = Versions(store), store.root
    tags = versions.get(champion).tags
    champions_summary = BacktestSummary(**json.loads(tags[BACKTEST])) if BACKTEST in tags else None

    def backtest(settings: Settings) -> BacktestSummary:
        table = ingest(settings.data, root)
        if champions_summary and tags.get(BACKTEST_HASH) == _backtest_hash(settings, table.hash):
            return champions_summary
        print("Backtesting the champion's settings on the same folds.", flush=True)
        compute = Plan.make(Composer(root), [], multirun=False).compute
        return BacktestSummary.of(backtest_in_pool(root, table, settings, compute).scores)

    try:
        model = fetch_model(root, versions.uri(champion))
    except RidecastError as error:
        return Decision(False, f"the champion cannot be loaded to compare it with ({error})")
    return decide(challenger, summary, model, champions_summary, backtest)


def _backtest_hash(settings: Settings, data_hash: str) -> str:
    return digest(to_json([asdict(settings), data_hash, code_hash(ARITHMETIC)]))
