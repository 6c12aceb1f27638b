"""Under a cap on memory, every solver gives a sound answer or refuses, whatever the sizes."""

import contextlib
import itertools
import math
import tracemalloc

import numpy as np
import pytest
from scaled_cases import BET, FAMILIES, SIGNALS
from scipy import sparse

import meu
from meu import Beta, Choice, Dirichlet, Normal, Option, Problem
from meu.models.mean_excess import mean_excess

CAP = {"max_memory": 5e7}
HUGE = 2**33
every_family = pytest.mark.parametrize("family", FAMILIES)


def assert_rising(*results):
    for low, high in itertools.pairwise(results):
        assert math.isfinite(low.value) and math.isfinite(high.value)
        errors = sum(x.approximation.error for x in (low, high) if x.approximation)
        assert low.value <= high.value + errors + 1e-12 * (1 + abs(high.value))


@every_family
@pytest.mark.parametrize("shape", [1e-8, 1, 1e12])
@pytest.mark.parametrize("cost", [1e-12, 1e-2, 1e12])
def test_values_are_ordered_at_any_scale(family, shape, cost):
    problem = FAMILIES[family](shape, cost)
    now, fixed = (meu.FixedSampleSolver(n, **CAP).solve(problem) for n in (0, 5))
    best = meu.SequentialSolver(5, **CAP).solve(problem)
    assert_rising(now, fixed, best)
    assert_rising(now, meu.MyopicSolver(2, 5, **CAP).solve(problem), best)


@every_family
def test_sizes_past_32_bits(family):
    problem = FAMILIES[family](1, 0.03)
    best = meu.SequentialSolver(**CAP).solve(problem)
    for solver in (
        meu.FixedSampleSolver(HUGE, **CAP),
        meu.SequentialSolver(HUGE, **CAP),
        meu.SequentialSolver(cover=HUGE, **CAP),
        meu.MyopicSolver(1, HUGE, **CAP),
    ):
        with contextlib.suppress(meu.ProblemTooLarge):
            assert solver.solve(problem).value <= best.bounds[1] + 1e-9
    capped = meu.SequentialSolver(5, **CAP).solve(problem)
    assert meu.MyopicSolver(HUGE, 5, **CAP).solve(problem).value == pytest.approx(capped.value)


@pytest.mark.parametrize("family", ["absolute", "grid", "finite", "three payoffs", "pair"])
def test_too_long_a_look_ahead_is_named(family):
    with pytest.raises(meu.ProblemTooLarge, match="lookahead"):
        meu.MyopicSolver(HUGE, **CAP).solve(FAMILIES[family](1, 0.03))


@pytest.mark.parametrize("lookahead", [1, 3, 8])
def test_a_short_rule_is_solved_at_any_cost(lookahead):
    problem = Problem(Beta(1, 1), meu.TakeOrLeave(4, 0, 3), 1e-12)
    policy = meu.MyopicSolver(lookahead, **CAP).solve(problem)
    whole = meu.MyopicSolver(lookahead, 20_000).solve(problem)
    assert policy.value == pytest.approx(whole.value, abs=1e-14)
    assert policy.expected_samples == pytest.approx(whole.expected_samples)
    assert np.array_equal(policy.boundaries(5000), whole.boundaries(5000))
    for state in (2, 1), (48, 16), (7500, 2499), (7500, 2600):
        assert policy.should_stop(state) == whole.should_stop(state)
        assert policy.action_values(state) == pytest.approx(whole.action_values(state), abs=1e-14)
    assert policy.should_stop(HUGE, HUGE)


def test_a_vague_normal_prior():
    options = [Option(Normal(0, 1e9, 1)), Option(Normal(0.1, 1, 2))]
    values = meu.SequentialSolver(**CAP).solve(Choice(options, 0.01)).action_values((0, 0), (0, 0))
    assert values["draw 0"] - values["draw 1"] == pytest.approx(0.01, abs=1e-5)
    with pytest.raises(meu.ProblemTooLarge, match="narrow the wider prior"):
        meu.SequentialSolver(**CAP).solve(Choice(options, 0.01, 0.01))


@pytest.mark.parametrize("a", [1e-4, 0.5, 1e5, 1e12])
@pytest.mark.parametrize("b", [1e-4, 3, 1e5, 1e12])
def test_perfect_information_with_unlike_counts(a, b):
    for tie in 0.3, 0.999 * a / (a + b):
        wanted = meu.TakeOrLeave(1 - tie, -tie).model(Beta(a, b)).evpi
        found = mean_excess(np.array([1 - tie, -tie, -tie]), np.array([a, b / 2, b / 2]))
        assert found == pytest.approx(wanted, abs=1e-11)


@pytest.mark.parametrize(
    ("family", "shape", "cost"), [("normal pair", 1, 1e-11), ("three payoffs", 1e-8, 0.01)]
)
def test_a_design_keeps_to_max_memory(family, shape, cost):
    problem = FAMILIES[family](shape, cost)
    tracemalloc.start()
    try:
        meu.FixedSampleSolver(**CAP).solve(problem)
        assert tracemalloc.get_traced_memory()[1] < CAP["max_memory"]
    finally:
        tracemalloc.stop()


def test_hopeless_searches_are_refused_early():
    reports = []
    solver = meu.FixedSampleSolver(progress=reports.append)
    with pytest.raises(meu.ProblemTooLarge, match="raise the cost"):
        solver.solve_grid(meu.AbsoluteLoss(), [1, 2], 1, [[0.01], [1e-14]])
    assert len(reports) < 20
    with pytest.raises(meu.ProblemTooLarge, match=r"more than \d\d?,\d{3} trials"):
        solver.solve(Choice([Option(Beta(1 + i / 9, 2 - i / 19)) for i in range(10)], 1e-4))


def read_only(values):
    array = np.array(values, float)
    array.flags.writeable = False
    return array


FORMS = {
    "read-only": read_only,
    "strided": lambda x: np.repeat(np.array(x, float)[..., ::-1], 2, axis=-1)[..., ::-2],
    "columns": lambda x: np.asfortranarray(x, float),
    "big-endian": lambda x: np.array(x, ">f8"),
    "float32": lambda x: np.array(x, np.float32),
    "whole": lambda x: np.array(x, np.int8 if np.all(np.mod(x, 1) == 0) else float),
}
FIXED, SEQUENTIAL = meu.FixedSampleSolver(), meu.SequentialSolver(6)
STEPS = [[0.1, 0.2, 0.7], [0.3, 0.6, 0.1], [0.1, 0.1, 0.8]]


def solved(family):
    return SEQUENTIAL.solve(FAMILIES[family](1, 0.01))


def worth(belief, utility, cost=0.01):
    return SEQUENTIAL.solve(Problem(belief, utility, cost)).value


USES = {
    "grid": lambda f: worth(meu.Grid(f([0.25, 0.75]), f([2, 3])), BET),
    "finite": lambda f: worth(
        meu.Finite(f([0.3, 0.7]), f(SIGNALS)), meu.UtilityMatrix(f([[100, -100], [-100, 100]]))
    ),
    "dirichlet": lambda f: worth(Dirichlet(f([100, 0, -100]), f([99, 99, 99])), meu.MeanPayoff()),
    "costs": lambda f: worth(Beta(1, 1), meu.TakeOrLeave(900, -900), f([1, 2, 100, 100])),
    "chain": lambda f: (
        (
            SEQUENTIAL.solve(meu.StoppingProblem.from_arrays(f(STEPS), f([0, 5, 9]), f([1, 1, 1])))
        ).value
    ),
    "sparse": lambda f: (
        (
            SEQUENTIAL.solve(
                meu.StoppingProblem.from_arrays(
                    sparse.csr_array(f(STEPS) + 0), lambda n: f([0, 5, 9])
                )
            )
        ).value
    ),
    "functions": lambda f: (
        (
            SEQUENTIAL.solve(
                meu.StoppingProblem(0, lambda n, i: zip(f(STEPS)[i], range(3), strict=True), max)
            )
        ).value
    ),
    "curve": lambda f: FIXED.solve(FAMILIES["grid"](1, 0.01)).curve(f([127, 3, 0])),
    "tuples": lambda f: FIXED.solve(FAMILIES["pair"](1, 0.01)).curve(f([[100, 100], [1, 2]])),
    "priors": lambda f: FIXED.solve_grid(BET, f([100, 2]), f([100, 1]), f([[0.001], [0.01]])).value,
    "surface": lambda f: FIXED.solve_costs(Normal(0, 50, 9), meu.MeanPayoff(), f([1, 2])).value,
    "counts": lambda f: solved("finite").action_values(f([1, 0, 2]))["draw"],
    "pairs": lambda f: solved("pair").batch_action_values(f([[[1, 0], [2, 1]]]), f([1])),
    "triples": lambda f: solved("wide").batch_action_values(f([[[1, 0], [2, 1], [0, 0]]])),
    "means": lambda f: solved("normal pair").batch_action_values(f([[[1, 0], [2, 1]]]), f([0])),
    "rates": lambda f: solved("pair").sample_size_distribution(f([0.25, 0.5])),
    "truth": lambda f: solved("three payoffs").sample_size_distribution(f([0.1, 0.2, 0.7])),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_array(use, form):
    assert USES[use](FORMS[form]) == pytest.approx(USES[use](np.array), rel=1e-5)


@pytest.mark.parametrize("size", [3, 10, 300])
def test_chances_normalised_in_single_precision(size):
    weights = np.random.default_rng(0).random((size, 2000), np.float32)
    rows = (weights / weights.sum(axis=0)).T
    worst = rows[np.abs(rows.sum(axis=1, dtype=float) - 1).argsort()[-size:]]
    assert meu.Finite(worst[-1], worst).likelihood.sum(axis=1) == pytest.approx(1, abs=1e-14)
    chain = meu.StoppingProblem.from_arrays(worst, np.ones(size))
    assert SEQUENTIAL.solve(chain).value == pytest.approx(1, abs=1e-14)
    with pytest.raises(ValueError, match="sum to 1"):
        meu.StoppingProblem.from_arrays(worst * 0.9999, np.ones(size))


@pytest.mark.parametrize(("cost", "switch_cost"), [(1e-9, 0), (2e-9, 1e-5), (1e-6, 0)])
def test_skipping_totals_loses_nothing(cost, switch_cost):
    options = [Option(Normal(0, 1, 3)), Option(Normal(0.1, 1, 2))]
    skipped, scanned = (
        FIXED.solve(Choice(options, x, switch_cost)) for x in (cost, meu.RisingCost(lambda n: cost))
    )
    assert skipped.value == pytest.approx(scanned.value, abs=1e-14)
    assert sum(skipped.n) == pytest.approx(sum(scanned.n), abs=5)


@pytest.mark.parametrize("cost", [1e-12, 5e-5])
def test_a_log_score_design_heeds_max_memory(cost):
    problem = Problem(Dirichlet([1, 0, -2]), meu.LogScore(), cost)
    with pytest.raises(meu.ProblemTooLarge, match=r"max_memory is 1 MB; .*raise the cost"):
        meu.FixedSampleSolver(max_memory=1e6).solve(problem)


def test_draws_too_noisy_to_pay():
    options = [Option(Normal(0, 1e-4, 1e5)), Option(Normal(1, 3, 1e12))]
    assert FIXED.solve(Choice(options, 1e-12)).n == (0, 0)
