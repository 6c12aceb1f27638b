import numpy as np
import pytest

import meu
from meu._support import checks
from meu.decisions import Experiment

READERS = [
    lambda row: checks.probabilities("row", row),
    lambda row: Experiment([row, row]),
    lambda row: meu.Finite([0.5, 0.5], [row, row]),
]


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("terms", [2, 100])
def test_every_reader_allows_the_documented_slack_and_no_more(read, terms):
    slack = (2 + terms**0.5) * 2.0**-23
    read(np.full(terms, (1 + 0.99 * slack) / terms))
    with pytest.raises(ValueError, match="must sum to 1"):
        read(np.full(terms, (1 + 1.01 * slack) / terms))


def test_rows_normalised_in_single_precision_pass_and_are_rescaled():
    rows = np.random.default_rng(0).random((200, 50), np.float32)
    rows /= rows.sum(axis=1, keepdims=True)
    assert abs(rows.sum(axis=1, dtype=float) - 1).max() > 1e-7
    assert checks.probabilities("rows", rows, 2).sum(axis=1) == pytest.approx(1, abs=1e-15)
