"""All that a training run needs besides the network's settings, and so shares with other runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ridecast.features.dataset import Dataset, period_queries
from ridecast.forecasting.blend import BlendRows, predict_each, prior_weights
from ridecast.forecasting.model_file import ModelFile
from ridecast.forecasting.quantities.groups import group_codes
from ridecast.forecasting.quantities.recent_demand import RecentDemand
from ridecast.models.distribution import Distribution
from ridecast.models.network import NeuralNetwork
from ridecast.models.protocol import FitContext, Model, model_class
from ridecast.nn import Array
from ridecast.series.grid import Positions
from ridecast.series.periods import split_periods, to_panel
from ridecast.series.queries import Queries
from ridecast.series.table import Table
from ridecast.settings.run import Settings
from ridecast.system.files import intact, to_npz

OTHERS, ANSWERS = "other_models", "answers.npz"


@dataclass(frozen=True, eq=False)
class Prepared:
    """The network's data set, and the other chosen models, fitted on the training period.

    `rows` and `answers` cover the data set's scored rows, in the order of `Dataset.scored`.
    """

    dataset: Dataset
    others: tuple[Model, ...]
    answers: list[Distribution]  # of each of the others
    rows: BlendRows
    prior: Array  # of each chosen model
    recent: RecentDemand  # of the validation rows, or else of the test rows
    groups: Positions  # each series' group in each grouping

    @classmethod
    def of(cls, table: Table, settings: Settings) -> Self:
        dataset, classes = Dataset.prepare(table, settings), list(map(model_class, settings.models))
        periods = split_periods(panel := to_panel(table, settings), settings)
        past, context = panel.known_at(periods["train"].stop), FitContext(settings)
        others = tuple(one.fit(past, context) for one in classes if one is not NeuralNetwork)
        queries = Queries.joined([*(by_period := period_queries(panel, periods)).values()])
        answers, rows = predict_each(others, panel, queries), BlendRows.of(panel, queries, classes)
        recent = RecentDemand.of(panel, by_period.get("valid") or by_period["test"])
        prior, groups = prior_weights(classes, past), group_codes(panel, settings.forecast)
        return cls(dataset, others, answers, rows, prior, recent, groups)

    def to_files(self) -> dict[str, bytes]:
        arrays = {
            "prior": self.prior,
            "groups": self.groups,
            **vars(self.rows),
            **vars(self.recent),
        }
        for at, answer in enumerate(self.answers):
            arrays |= {f"{at}.{name}": values for name, values in vars(answer).items()}
        models = ModelFile.of({one.kind: one for one in self.others}, {}, {}).files()
        models = {f"{OTHERS}/{name}": content for name, content in models.items()}
        return self.dataset.to_files() | models | {ANSWERS: to_npz(arrays)}

    @classmethod
    def load(cls, features: Path, split: Path, settings: Settings) -> Self:
        dataset = Dataset.load(features, split)
        with intact(features), np.load(features / ANSWERS) as arrays:
            others = tuple(ModelFile.read(features / OTHERS).models(settings).values())
            answers = [
                Distribution(*(arrays[f"{at}.{name}"] for name in Distribution.__match_args__))
                for at in range(len(others))
            ]
            rows = BlendRows(*(arrays[name] for name in BlendRows.__match_args__))
            recent = RecentDemand(*(arrays[name] for name in RecentDemand.__match_args__))
            return cls(dataset, others, answers, rows, arrays["prior"], recent, arrays["groups"])
