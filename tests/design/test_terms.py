"""Every curve under every term, against a recursion that tries each sample."""

import dataclasses
import itertools

import numpy as np
import pytest
from contract_cases import CHOICES, one_option
from recursion_oracle import Rule

import meu

CASES = {
    ", ".join(pairing): one_option(*pairing)
    for pairing in [
        ("Beta", "TakeOrLeave"),
        ("Beta", "QuadraticLoss"),
        ("Beta", "LogScore"),
        ("Grid", "UtilityMatrix"),
        ("Finite", "UtilityMatrix"),
        ("Dirichlet", "MeanPayoff"),
        ("Dirichlet", "QuadraticLoss"),
        ("unseen=", "MeanPayoff"),
    ]
} | {name: case for name, case in CHOICES.items() if not case.coarse}
TERMS = [
    {"setup_cost": 0.002, "look_cost": 0.001},
    {"setup_cost": 1},
    {"discount": 0.99},
    {"discount": 0.7, "look_cost": 0.001},
    {"population": 30},
    {"population": 3, "draws_pay": False},
    {"population": 300, "draws_pay": False, "setup_cost": 0.01},
    {"population": np.inf, "discount": 0.97},
]


@pytest.mark.parametrize("terms", TERMS, ids=str)
@pytest.mark.parametrize("name", CASES)
def test_against_every_sample(name, terms):
    case = CASES[name]
    if "population" in terms and not case.problem.model.has_payoffs:
        terms = terms | {"draws_pay": False}
    study = dataclasses.replace(case.study, **terms)
    cap, is_choice = study.stops[-1], isinstance(case.problem, meu.Choice)
    design = meu.FixedSampleSolver(study.horizon).solve(case.problem.with_changes(**terms))
    ranges = [range(cap + 1 if source else 1) for source in study.sources]
    sizes = np.array([each for each in itertools.product(*ranges) if sum(each) <= cap])
    values = np.array([Rule(study).fixed_value(each) for each in sizes])
    assert design.curve(sizes if is_choice else sizes[:, 0]) == pytest.approx(values, abs=1e-11)
    assert (design.value_now, design.value) == pytest.approx((values[0], values.max()), abs=1e-11)
    assert np.sum(design.n) == sizes[values >= values.max() - 1e-11].sum(axis=1).min()
    near = sizes[values >= values.max() - 0.01234].sum(axis=1)
    assert design.near_optimal(0.01234) == range(near.min(), near.max() + 1)


NORMALS = [meu.Option(meu.Normal(0.1 * i, 1 - 0.2 * i, 2)) for i in range(3)]
LARGER = {
    "Beta bet": meu.Problem(meu.Beta(6, 4), meu.TakeOrLeave(1, 0, 0.55), 0.0005),
    "Beta report": meu.Problem(meu.Beta(2, 3), meu.LogScore(), 0.02),
    "Normal estimate": meu.Problem(meu.Normal(0, 1, 2), meu.AbsoluteLoss(), 0.004),
    "Normal bet": meu.Problem(meu.Normal(-1, 1, 2), meu.MeanPayoff(), 0.001),
    "Beta pair": meu.Choice([meu.Option(meu.Beta(2, 3)), meu.Option(meu.Beta(1, 2))], 0.001, 0.002),
    "Normal pair": meu.Choice(NORMALS[:2], 0.005, 0.01),
    "like Normal pair": meu.Choice(NORMALS[:1] * 2, 0.005),
    "Normal pair and sure": meu.Choice([*NORMALS[:2], meu.Option.sure(0.2)], 0.005),
}


@pytest.mark.parametrize("looks", [None, 7, [3, 11, 40], "best"], ids=str)
@pytest.mark.parametrize("terms", [{}, *TERMS[:5], *TERMS[6:]], ids=str)
@pytest.mark.parametrize("name", LARGER)
def test_the_search_finds_the_top_of_the_curve(name, terms, looks):
    problem, arms = LARGER[name], len(LARGER[name].model.sources)
    if "population" in terms and not problem.model.has_payoffs:
        terms = terms | {"draws_pay": False}
    design = meu.FixedSampleSolver(50, looks=looks).solve(problem.with_changes(**terms))
    sizes = np.array(list(itertools.product(range(51), repeat=arms)))
    if looks:
        shares = [0, *looks] if isinstance(looks, list) else range(0, 51, 7 if looks == 7 else 1)
        sizes = np.outer(shares, [1] * arms)
    sizes = sizes[sizes.sum(axis=1) <= design.horizon]
    values = design.curve(sizes if arms > 1 else sizes[:, 0])
    assert design.value == pytest.approx(values.max(), abs=1e-11)
    near = sizes[values >= values.max() - 0.01234].sum(axis=1)
    assert design.near_optimal(0.01234) == range(near.min(), near.max() + 1)


@pytest.mark.parametrize("terms", [TERMS[0], TERMS[2], TERMS[4], TERMS[7]], ids=str)
@pytest.mark.parametrize("name", ["Beta bet", "Beta pair"])
def test_one_look_is_the_fixed_sample(name, terms):
    problem = LARGER[name].with_changes(**terms)
    design = meu.FixedSampleSolver(looks=[6]).solve(problem)
    assert design.value == pytest.approx(meu.SequentialSolver(looks=[6]).solve(problem).value)


def test_a_lot_of_500():
    utility = meu.TakeOrLeave(-20, 0, -1)
    problem = meu.Problem(meu.Beta(1, 19), utility, 1, population=500, draws_pay=False)
    design = meu.FixedSampleSolver().solve(problem)
    assert (design.n, design.value) == (52, pytest.approx(-362.8618085, abs=1e-7))


def test_test_and_roll():
    """Feit and Berman (2019)."""
    arm = meu.Option(meu.Normal(0.68, 0.03, (0.68 * 0.32) ** 0.5))
    design = meu.FixedSampleSolver().solve(meu.Choice([arm, arm], 0, population=100_000))
    assert (design.n, design.value) == ((2284, 2284), pytest.approx(69_535.999, abs=1e-3))


@pytest.mark.parametrize("looks", [None, 5])
def test_a_look_cost_sets_no_end_to_one_batch_of_free_draws(looks):
    problem = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(1, 0, 0.5), cost=0, look_cost=0.01)
    for solver in meu.FixedSampleSolver(looks=looks), meu.MyopicSolver(batch=True, looks=looks):
        with pytest.raises(ValueError, match="draws cost nothing and there is no horizon"):
            solver.solve(problem)
    assert meu.MyopicSolver().solve(problem).value == pytest.approx(7 / 12 - 0.01)


def test_a_population_may_be_any_infinity_but_no_flag():
    problem = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(1, 0, 0.5), cost=0, discount=0.9)
    assert problem.with_changes(population=np.float32("inf")).population == np.inf
    with pytest.raises(TypeError, match="population must be a number of units, got True"):
        problem.with_changes(population=True)
    with pytest.raises(ValueError, match="looks must be a number"):
        meu.FixedSampleSolver(looks=np.True_)


RATES = meu.Grid([0, 0.5, 1], [1 / 3] * 3)
MAY_LOSE = meu.UtilityMatrix([[-1, 0.5, 2], [-1.5] * 3])


@pytest.mark.parametrize(
    ("belief", "utility"),
    [
        (RATES, meu.TakeOrLeave(2, -1, -1.5)),
        (RATES, MAY_LOSE),
        (meu.Finite([1 / 3] * 3, [[0, 1], [0.5, 0.5], [1, 0]]), MAY_LOSE),
        (meu.Lot(4, [1, 0, 0, 0, 1]), meu.CustomUtility(lambda _, x: 0.75 * x - 1, ["take"])),
        (meu.Beta(0.1, 0.1), meu.TakeOrLeave(2, -1, -1.5)),
        (meu.Beta(0.1, 0.1), meu.CustomUtility(lambda _, x: 3 * x - 1, ["take"], [])),
        (meu.Beta(0.1, 0.1), None),
    ],
)
def test_drawing_on_is_a_way_out_where_every_act_may_lose(belief, utility):
    terms = {"cost": 0.003, "setup_cost": 0.1, "population": 4, "draws_pay": False}
    if utility is None:
        problem = meu.Choice([meu.Option(belief, 2, -1), meu.Option.sure(-1.5)], **terms)
        problem = problem.with_changes(options=[*problem.options, meu.Option(belief, -2, -3)])
    else:
        problem = meu.Problem(belief, utility, **terms)

    def until_a_success(state):
        successes = state[0][0] if utility is None else state[0]
        return "stop" if successes else "draw" if utility else 0

    way_out = meu.evaluate(problem, until_a_success)
    policy = meu.SequentialSolver().solve(problem)
    assert policy.value + 1e-9 >= way_out > policy.value_now
