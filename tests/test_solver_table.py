"""Each cell of the table in docs/solvers.md says what the solver does."""

import itertools
import re
from pathlib import Path

import pytest
from scipy import stats

import meu

PAGE = Path(__file__).parent.parent / "docs" / "solvers.md"
ACTS = [0.2, 0.8]
BELIEFS = {
    "Beta": meu.Beta(1, 1),
    "Grid": meu.Grid(ACTS),
    "Finite": meu.Finite([0.5, 0.5], [[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]], states=ACTS),
    "Normal": meu.Normal(0.5, 1, 1),
    "Dirichlet": meu.Dirichlet([0, 0.5, 1]),
    "unseen=": meu.Dirichlet(unseen=1, unseen_payoffs=[0, 0.5, 1]),
}
UTILITIES = {
    "QuadraticLoss": meu.QuadraticLoss(),
    "AbsoluteLoss": meu.AbsoluteLoss(),
    "Window": meu.Window(0.2),
    "LogScore": meu.LogScore(),
    "TakeOrLeave": meu.TakeOrLeave(1, -1),
    "MeanPayoff": meu.MeanPayoff(0.5),
    "UtilityMatrix": meu.UtilityMatrix([[1, 0], [0, 1]]),
    "CustomUtility": meu.CustomUtility(lambda act, state: -abs(act - state), ACTS),
    "acts=": meu.QuadraticLoss(acts=ACTS),
}
HYPOTHESES = {
    "discrete": (stats.bernoulli(0.3), stats.bernoulli(0.7)),
    "continuous": (stats.norm(0), stats.norm(1)),
}


def listed():
    """The problem, belief and utility of each pairing, with its row's verdicts."""
    for line in PAGE.read_text(encoding="utf-8").splitlines():
        if line.startswith("| `"):
            cells = [cell.strip(" ¹²") for cell in line.split("|")[1:-1]]
            names = [re.findall("`(.*?)`", cell) or [""] for cell in cells[:3]]
            yield from ((case, cells[3:]) for case in itertools.product(*names))


TABLE = dict(listed())


def problems(kind, belief, utility):
    if kind == "Problem":
        return [meu.Problem(BELIEFS[belief], UTILITIES[utility], 0.01)]
    if kind == "Choice":
        option, sure = meu.Option(BELIEFS[belief]), meu.Option.sure(0.5)
        three = [] if belief == "Normal" else [[option] * 3]
        return [meu.Choice(options, 0.01) for options in ([option, sure], [option] * 2, *three)]
    if kind == "HypothesisTest":
        return [meu.HypothesisTest(*HYPOTHESES[belief], type1_loss=20, type2_loss=20, cost=1)]
    return [meu.StoppingProblem.from_arrays([[0.5, 0.5]] * 2, [10, 20], costs=1)]


def verdict(solve, problem):
    try:
        result = solve(problem)
    except TypeError:
        return "–"
    approximation = result.approximation
    assert "<td>" in result._repr_html_()
    assert ("approximate:" in repr(result)) == (approximation is not None)
    if approximation is None:
        return "exact"
    if "unseen" in repr(problem):
        assert re.search("a sum|simulated", approximation.method)
        return "summed or simulated"
    return re.search("quadrature|simulated", approximation.method)[0]


@pytest.mark.parametrize("case", TABLE, ids="-".join)
def test_a_row(case):
    horizon = None if case[0] == "HypothesisTest" else 4
    columns = [
        meu.FixedSampleSolver(horizon).solve,
        meu.SequentialSolver(horizon).solve,
        meu.MyopicSolver(horizon=horizon, runs=200).solve,
        meu.MyopicSolver(horizon=horizon, batch=True).solve,
        lambda problem: meu.check_monotone(problem, 4),
    ]
    for problem in problems(*case):
        assert [verdict(solve, problem) for solve in columns] == TABLE[case]


def test_what_is_not_listed_is_refused():
    pairings = set(itertools.product(["Problem"], BELIEFS, UTILITIES))
    pairings |= {("Choice", belief, "") for belief in BELIEFS}
    for case in pairings - set(TABLE):
        with pytest.raises((TypeError, ValueError)):
            problems(*case)


def test_every_public_belief_and_utility_is_tried():
    public = {getattr(meu, name) for name in meu.__all__} - {meu.Utility}
    bases = meu.beliefs.Belief, meu.Utility
    kinds = {each for each in public if isinstance(each, type) and issubclass(each, bases)}
    assert kinds == set(map(type, [*BELIEFS.values(), *UTILITIES.values()]))
