from dataclasses import asdict

import numpy as np
import pytest
from scipy.stats import ttest_ind

from ridecast.config.trees import flatten
from ridecast.sweeps.leaderboard import Entry, rank, welch_p
from tests.support import settings


def entries(lr, errors, rows="same"):
    base = flatten(asdict(settings()))
    runs = enumerate(errors)
    return [Entry(f"{lr}-{i}", base | {"train.lr": lr, "seed": i}, rows, e) for i, e in runs]


@pytest.mark.parametrize("seed", range(5))
def test_welch_agrees_with_scipy(seed):
    random = np.random.default_rng(seed)
    first, second = random.normal(0, 1, 3).tolist(), random.normal(2, 3, 6).tolist()
    assert welch_p(first, second) == pytest.approx(ttest_ind(first, second, equal_var=False).pvalue)


@pytest.mark.parametrize(
    ("second", "verdict"),
    [
        ([20, 21, 22], "is more than the noise"),
        ([9, 12, 15], "is within the noise"),
        ([30], "may be"),
    ],
)
def test_the_mean_ranks_and_the_spread_judges(second, verdict):
    (board,) = rank(entries(0.2, second) + entries(0.1, [11, 10, 12]))
    assert [candidate.run_id for candidate in board.candidates] == ["0.1-0", "0.2-0"]
    assert verdict in board.text()


def test_a_short_board_still_names_what_its_leaders_share():
    (board,) = rank(entries(0.2, [20]) + entries(0.1, [10]))
    assert "1 more follow. All those shown have lr=0.1." in board.text(top=1)


def test_a_repeated_seed_is_no_new_evidence():
    (board,) = rank(entries(0.1, [10]) * 3)
    assert board.candidates[0].errors == [10]


def test_other_rows_get_a_board_of_their_own():
    assert len(rank(entries(0.1, [10]) + entries(0.2, [5], rows="other"))) == 2


def test_nothing_is_ranked_without_validation_rows():
    assert "Not ranked" in rank(entries(0.1, [None]) + entries(0.2, [None]))[0].text()
