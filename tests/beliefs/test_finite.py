import pytest
from pytest import approx

from meu import Finite

ROWS = [[0.75, 0.25], [0.25, 0.75]]
URNS = Finite([0.5, 0.5], ROWS, ["a", "b"], ["red", "blue"])


@pytest.mark.parametrize("counts", [(2, 0), ([2, 0],), ({"red": 2},), ({0: 2, "blue": 0},)])
def test_every_form_of_counts(counts):
    posterior = URNS.update(*counts)
    assert posterior.probabilities == approx([0.9, 0.1])
    assert posterior.predictive() == approx([0.7, 0.3])


def test_a_chance_that_underflows_recovers():
    assert URNS.update(5000, 0).update(0, 5000).probabilities == approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Finite([0.5, 0.6], ROWS), "prior must sum to 1"),
        (lambda: Finite([1, 0], [[1, 0], [0.5, 0.4]], ["a", "b"]), r"row 1 \(state 'b'\)"),
        (lambda: Finite([1, 0], [[1, 0], [-1, 2]]), r"likelihood\[1, 0\]"),
        (lambda: Finite([1], ROWS), "states x outcomes"),
        (lambda: Finite([1, 0], ROWS, outcomes=[1, 1]), "distinct"),
        (lambda: URNS.update(1), "each of 2 outcomes"),
        (lambda: URNS.update(1, -1), "outcome 'blue'"),
        (lambda: URNS.update({"green": 1}), "outcome must be one of"),
        (lambda: URNS.update({"red": 1, 0: 1}), "twice"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(ValueError, match=message):
        build()
