"""Operating characteristics, against every path in turn and against the prior's own value."""

import csv
import math
import pickle

import numpy as np
import pytest
from scipy import integrate, stats

import meu

TERMS = [
    {},
    {"setup_cost": 0.004, "look_cost": 0.002},
    {"discount": 0.99, "look_cost": 0.001},
    {"population": 40, "setup_cost": 0.01},
    {"population": 200, "draws_pay": False},
    {"population": math.inf, "discount": 0.97},
]
LOOKS = [None, 2, [1, 3], "best"]
FLAT = meu.Beta(1, 1)
ADOPT = meu.Problem(meu.Beta(6, 4), meu.TakeOrLeave(1e6, 0, 6e5), 200)


def paths(policy, rates, state=None, last=None, owed=(), n=0):
    """Each as its chance, its draws (arm, outcome, whether a batch begins) and its act."""
    state, begins = state or [(0, 0)] * len(rates), not owed
    if begins:
        if (arm := policy.next_option(*state, last=last)) is None:
            yield 1.0, [], policy.decision(*state, last=last)
            return
        size, arms = policy.next_batch(*state, last=last), list(range(len(rates)))
        owed = arms * size if policy.looks == "best" else sorted(arms * size)
        owed = owed if policy.looks else [arm]
    arm = owed[0]
    for outcome, chance in (1, rates[arm]), (0, 1 - rates[arm]):
        later = list(state)
        later[arm] = state[arm][0] + outcome, state[arm][1] + 1 - outcome
        for rest, draws, act in paths(policy, rates, later, arm, owed[1:], n + 1):
            yield chance * rest, [(arm, outcome, begins), *draws], act


@pytest.mark.parametrize("looks", LOOKS, ids=str)
@pytest.mark.parametrize("terms", TERMS, ids=str)
@pytest.mark.parametrize("switch", [0, 0.001])
def test_against_every_path(switch, terms, looks):
    options = [meu.Option(FLAT, 1, 0), meu.Option(meu.Beta(2, 2), 1.2, -0.1, cost=0.003)]
    problem, rates = meu.Choice(options, 0.002, switch, **terms), (0.7, 0.4)
    policy = meu.SequentialSolver(6, looks=looks).solve(problem)
    means, d, units = (0.7, 0.42), problem.discount, problem.population

    def weight(n):
        return d**n if units is None else sum(d**t for t in range(n, min(units, 2000)))

    value, sizes, second = 0.0, np.zeros(7), 0.0
    for chance, draws, act in paths(policy, rates):
        earned = weight(len(draws)) * means[act] - problem.setup_cost * bool(draws)
        for t, (arm, outcome, begins) in enumerate(draws):
            paid = (0.002, 0.003)[arm] + problem.look_cost * begins
            if looks:
                paid += switch * begins * (1 + (t > 0))
            else:
                paid += switch * (t > 0 and arm != draws[t - 1][0])
            payoff = ((0, 1), (-0.1, 1.2))[arm][outcome]
            earned += d**t * (payoff * (units is not None and problem.draws_pay) - paid)
        value, second = value + chance * earned, second + chance * act
        sizes[len(draws)] += chance
    table = policy.operating_characteristics([rates], [0.3, 0.9])
    assert sizes[0] == 0
    assert table.value[0] == pytest.approx(value, abs=1e-10)
    assert table.regret[0] == pytest.approx(0.7 * weight(0) - value, abs=1e-10)
    assert table.acts[1][0] == pytest.approx(second)
    assert table.expected_samples[0] == pytest.approx(sizes @ range(7))
    assert [x[0] for x in table.quantiles.values()] == [
        (sizes.cumsum() < q).sum() for q in (0.3, 0.9)
    ]
    assert table.approximation is None


GRID = meu.Grid([0.2, 0.5, 0.9], [0.3, 0.5, 0.2])
URNS = meu.Finite(
    [0.3, 0.5, 0.2], [[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0, 0.3, 0.7]], [1, 2, 4], [-1, 0, 2]
)
LOT = meu.Lot(8, [0, 3, 0, 0, 5, 0, 0, 2, 0])
RISING = meu.LinearCost(0.001, 0.0005)
FEW_TRUTHS = {
    "bet": (meu.Problem(GRID, meu.TakeOrLeave(1, 0, 0.5), RISING), [0.2, 0.5, 0.9]),
    "estimate": (meu.Problem(GRID, meu.QuadraticLoss(), 0.002), [0.2, 0.5, 0.9]),
    "listed": (meu.Problem(GRID, meu.Window(0.1, acts=[0.25, 0.5]), 0.01), [0.2, 0.5, 0.9]),
    "matrix": (meu.Problem(GRID, meu.UtilityMatrix(np.eye(3)), 0.01), [0.2, 0.5, 0.9]),
    "urns": (meu.Problem(URNS, meu.UtilityMatrix(np.eye(3)), 0.01), [1, 2, 4]),
    "urns' payoffs": (meu.Choice([meu.Option(URNS), meu.Option.sure(0.3)], 0.01), [1, 2, 4]),
    "urns' estimate": (meu.Problem(URNS, meu.AbsoluteLoss(), 0.01), [1, 2, 4]),
    "own": (
        meu.Problem(URNS, meu.CustomUtility(lambda a, x: -abs(a - x), [1, 3]), 0.01),
        [1, 2, 4],
    ),
    "lot": (meu.Problem(LOT, meu.TakeOrLeave(1, 0, 0.45), 0.002), [1, 4, 7]),
    "lot's count": (meu.Problem(LOT, meu.QuadraticLoss(), 0.1), [1, 4, 7]),
    "choice": (meu.Choice([meu.Option.sure(0.5), meu.Option(GRID)], RISING), [[0.2], [0.5], [0.9]]),
}
SOLVERS = [
    meu.FixedSampleSolver(6),
    meu.MyopicSolver(2, 6),
    *(meu.SequentialSolver(6, looks=looks) for looks in LOOKS),
]


@pytest.mark.parametrize("solver", SOLVERS, ids=repr)
@pytest.mark.parametrize("name", FEW_TRUTHS)
def test_the_values_average_to_the_priors(name, solver):
    problem, truths = FEW_TRUTHS[name]
    for terms in TERMS[SOLVERS.index(solver) % 2 :: 2]:
        if "population" in terms and not problem.model.has_payoffs:
            terms = terms | {"draws_pay": False}
        result = solver.solve(problem.with_changes(**terms))
        table = result.operating_characteristics(truths)
        assert table.value @ [0.3, 0.5, 0.2] == pytest.approx(result.value, abs=1e-9), terms


def test_a_fixed_sample_is_binomial():
    design, rates = meu.FixedSampleSolver().solve(ADOPT), np.array([0.4, 0.6, 0.75])
    table, take = design.operating_characteristics(rates), stats.binom.sf(18, 31, rates)
    assert table.acts["take"] == pytest.approx(take, rel=1e-12)
    gain = 1e6 * (rates - 0.6)
    assert table.regret == pytest.approx(gain.clip(0) - take * gain + 31 * 200)
    assert table["n 5%"] == table["n 95%"] == [31] * 3


def test_normal_designs_are_exact():
    arm = meu.Option(meu.Normal(0.68, 0.03, 0.47))
    design = meu.FixedSampleSolver().solve(meu.Choice([arm, arm], 0, population=100_000))
    table, (n, _) = design.operating_characteristics({0.02: (0.68, 0.7)}), design.n
    wrong = stats.norm.sf(0.02 / 0.47 * (n / 2) ** 0.5)
    assert table.acts[0][0] == pytest.approx(wrong, abs=1e-9) and table.approximation is None
    assert table.regret[0] == pytest.approx(0.02 * (n + wrong * (100_000 - 2 * n)))
    assert table.truths == (0.02,)


@pytest.mark.parametrize("solver", [meu.FixedSampleSolver(), meu.SequentialSolver(3)], ids=repr)
@pytest.mark.parametrize(
    "utility",
    [meu.MeanPayoff(0.2), meu.QuadraticLoss(), meu.MeanPayoff(0.2, meu.ExponentialUtility(0.3))],
    ids=repr,
)
def test_normal_values_average_to_the_priors(utility, solver):
    result = solver.solve(meu.Problem(meu.Normal(0, 1, 1), utility, 0.03))
    means = np.linspace(-6, 6, 31)
    values = result.operating_characteristics(means).value
    average = integrate.trapezoid(values * stats.norm.pdf(means), means)
    assert average == pytest.approx(result.value, abs=3e-3)


def test_payoffs_that_were_never_seen():
    belief = meu.Dirichlet([0], unseen=1, unseen_payoffs=[1, 5])
    design = meu.FixedSampleSolver(1).solve(meu.Problem(belief, meu.MeanPayoff(1.4), 0.01))
    table = design.operating_characteristics([{0: 0.75, 8: 0.25}])
    assert (design.n, table.acts["take"][0]) == (1, 0.25)
    assert table.value[0] == pytest.approx(0.25 * 2 + 0.75 * 1.4 - 0.01)


def test_tests_of_hypotheses():
    h0, h1 = stats.bernoulli(0.3), stats.bernoulli(0.6)
    problem = meu.HypothesisTest(h0, h1, 0.4, type1_loss=50, type2_loss=30, cost=1, look_cost=0.5)
    for solver in meu.SPRTSolver(20, looks=4), meu.FixedSampleSolver():
        result = solver.solve(problem)
        table = result.operating_characteristics(["H0", h1, stats.bernoulli(0.5)])
        assert table.value[:2] @ [0.4, 0.6] == pytest.approx(result.value)
        assert math.isnan(table.regret[2]) and "only under H0 and H1" in str(table)
    wald = meu.wald_sprt(h0, h1, 0.1, 0.1)
    table = wald.operating_characteristics(["H0"])
    assert table.acts["H1"][0] == pytest.approx(wald.type1_error) and "no losses" in str(table)


def test_a_loaded_policy_says_what_it_lacks(tmp_path):
    utility = meu.CustomUtility(lambda act, rate: act * (rate - 0.5), [0, 1], [])
    policy = meu.SequentialSolver(5).solve(meu.Problem(FLAT, utility, 0.01))
    policy.save(tmp_path / "rule.meu")
    table = meu.load(tmp_path / "rule.meu").operating_characteristics([0.3])
    assert table.acts[1] == pytest.approx(policy.operating_characteristics([0.3]).acts[1])
    assert math.isnan(table.regret[0]) and "does not keep" in str(table)


def test_the_table_is_written_with_names_as_text(tmp_path):
    belief = meu.Finite([0.5, 0.5], [[0.8, 0.2], [0.3, 0.7]], ["=good", "bad"])
    design = meu.FixedSampleSolver().solve(meu.Problem(belief, meu.UtilityMatrix(np.eye(2)), 0.01))
    table = pickle.loads(pickle.dumps(design.operating_characteristics(["=good", "bad"])))
    table.to_csv(tmp_path / "a.csv")
    with open(tmp_path / "a.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["truth"] for row in rows] == ["'=good", "bad"]
    assert [float(row["regret"]) for row in rows] == table.to_frame()["regret"].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0.5,), "truths must be a list"),
        (([],), "at least one"),
        (([0.5, 1.2],), "rate must be"),
        (([0.5], [0.5, 1]), "quantiles must be above 0 and below 1"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        meu.FixedSampleSolver().solve(ADOPT).operating_characteristics(*arguments)
