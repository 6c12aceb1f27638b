"""A belief and a utility of the user's own, each one class."""

import copy
import json
import pickle

import numpy as np
import pytest

import meu

RATES = np.array([0.1, 0.45, 0.8])
GRID = meu.Grid(RATES)


class Coin(meu.Belief):
    """The same as GRID."""

    empty = (0, 0)

    def __init__(self, exchangeable=False):
        self.exchangeable = exchangeable

    def add(self, state, outcome):
        return state[0] + outcome, state[1] + 1 - outcome

    def predictive_nodes(self, state):
        rates, weights = self.posterior_nodes(state)
        heads = rates @ weights / weights.sum()
        return (1, 0), (heads, 1 - heads)

    def posterior_nodes(self, state):
        logs = state[0] * np.log(RATES) + state[1] * np.log(1 - RATES)
        return RATES, np.exp(logs - logs.max())


class Weather(meu.Belief):
    """Its statistic, the last outcome, does not tell the number of draws."""

    empty = 0

    def add(self, state, outcome):
        return outcome

    def predictive_nodes(self, state):
        return (0, 1), ((0.7, 0.3), (0.1, 0.9))[state]


class Stock(meu.Utility):
    def __init__(self, price):
        self.acts, self.price, self.breakpoints = (0.25, 0.5, 0.75), price, []

    def payoff(self, act, value):
        return self.price * min(act, value) - act


def stock(act, value):
    return 2 * min(act, value) - act


UTILITIES = {
    "mean": (meu.MeanPayoff(0.5), meu.TakeOrLeave(1, 0, 0.5)),
    "take": (meu.TakeOrLeave(4, 1, 2.5, np.sqrt),) * 2,
    "quadratic": (meu.QuadraticLoss(),) * 2,
    "absolute": (meu.AbsoluteLoss(),) * 2,
    "window": (meu.Window(0.2),) * 2,
    "listed": (meu.AbsoluteLoss(acts=[0.2, 0.7]),) * 2,
    "log score": (meu.LogScore(0.1),) * 2,
    "matrix": (meu.UtilityMatrix([[1, 0, 0], [0, 0.5, 1]]),) * 2,
    "custom": (meu.CustomUtility(stock, [0.25, 0.5, 0.75]),) * 2,
    "own": (Stock(2), meu.CustomUtility(stock, [0.25, 0.5, 0.75])),
}
SOLVERS = [
    meu.SequentialSolver(10),
    meu.MyopicSolver(2, 10),
    meu.MyopicSolver(horizon=10, batch=True),
]


@pytest.mark.parametrize("solver", SOLVERS, ids=repr)
@pytest.mark.parametrize(("own", "built_in"), UTILITIES.values(), ids=UTILITIES)
def test_it_answers_as_the_built_in_belief_does(own, built_in, solver, tmp_path):
    wanted = solver.solve(meu.Problem(GRID, built_in, 0.004))
    policy = solver.solve(meu.Problem(Coin(), own, 0.004))
    policy.save(tmp_path / "rule.meu")
    for found in policy, meu.load(tmp_path / "rule.meu"), pickle.loads(pickle.dumps(policy)):
        assert found.value == pytest.approx(wanted.value, abs=1e-12)
        for state in (0, 0), (2, 1), (0, 7), (5, 5):
            assert found.action_values(*state) == pytest.approx(wanted.action_values(*state))
            assert found.should_stop(state) == wanted.should_stop(state)
        sizes = found.sample_size_distribution(truth=0.45)
        assert sizes == pytest.approx(wanted.sample_size_distribution(truth=0.45))


@pytest.mark.parametrize(("own", "built_in"), UTILITIES.values(), ids=UTILITIES)
@pytest.mark.parametrize("make", [meu.FixedSampleSolver, meu.SequentialSolver])
def test_exchangeable_draws_need_no_horizon(own, built_in, make):
    wanted = make().solve(meu.Problem(GRID, built_in, 0.004)).value
    assert make().solve(meu.Problem(Coin(True), own, 0.004)).value == pytest.approx(
        wanted, abs=1e-8
    )
    assert make(8).solve(meu.Problem(Coin(), own, 0.004)).value <= wanted + 1e-12
    with pytest.raises(ValueError, match="needs a horizon"):
        make().solve(meu.Problem(Coin(), own, 0.004))


@pytest.mark.parametrize("solver", [*SOLVERS, meu.FixedSampleSolver(10)], ids=repr)
def test_as_an_option(solver):
    def solved(belief):
        options = meu.Option(belief, 4, 0), meu.Option(meu.Beta(1, 1), 3, 0), meu.Option.sure(1.6)
        return solver.solve(meu.Choice(options, 0.01, switch_cost=0.005))

    assert solved(Coin()).value == pytest.approx(solved(GRID).value, abs=1e-12)


def test_episodes_of_a_loaded_choice(tmp_path):
    options = [meu.Option(Coin(), name=name) for name in "ab"]
    meu.SequentialSolver(8).solve(meu.Choice(options, 0.005)).save(tmp_path / "rule.meu")
    grids = meu.Choice([meu.Option(GRID, name=name) for name in "ab"], 0.005)
    episode, wanted = (
        meu.load(tmp_path / "rule.meu").start(),
        meu.SequentialSolver(8).solve(grids).start(),
    )
    for outcome, option in (1, "a"), (0, "b"), (0, "a"), (1, "b"), (1, "b"):
        episode.observe(outcome, option)
        wanted.observe(outcome, option)
        for run in episode, copy.copy(episode), pickle.loads(pickle.dumps(episode)):
            assert (run.state, run.next_option, run.decision) == (
                wanted.state,
                wanted.next_option,
                wanted.decision,
            )
    with pytest.raises(ValueError, match=r"one of \[1, 0\], got 7"):
        episode.observe(7, "a")
    assert episode.n == 5


def test_a_statistic_that_does_not_count_the_draws(tmp_path):
    policy = meu.SequentialSolver(2).solve(meu.Problem(Weather(), meu.MeanPayoff(0), 0.01))
    # Rain tomorrow has a chance of 0.3 or 0.9, so it pays to wait for a rainy day.
    assert policy.value == pytest.approx(-0.01 + 0.3 * 0.9 + 0.7 * (-0.01 + 0.3 * 0.9 + 0.7 * 0.3))
    episode = policy.start()
    episode.observe(0)
    assert not episode.should_stop()
    episode.observe(0)
    assert episode.should_stop()
    with pytest.raises(ValueError, match="follows both 0 and 1 draws"):
        policy.should_stop(0)
    policy.export(tmp_path / "rule.json")
    rows = json.loads((tmp_path / "rule.json").read_text())["rows"]
    assert [(x["n"], x["state"], x["stop"]) for x in rows] == [
        (0, 0, 0),
        (1, 0, 0),
        (1, 1, 1),
        (2, 0, 1),
        (2, 1, 1),
    ]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"predictive_nodes": lambda *_: ((1, 0), (0.5, 0.6))}, "sum to 1"),
        ({"predictive_nodes": lambda *_: ((1, 0), (1.0,))}, "one length"),
        ({"predictive_nodes": lambda *_: 0.5}, "two lists"),
        ({"add": lambda _, state, x: [x]}, "hashable"),
        (
            {
                "posterior_nodes": meu.Belief.posterior_nodes,
                "predictive_nodes": lambda *_: ((1,), (1,)),
            },
            "must define posterior_nodes",
        ),
    ],
)
def test_a_faulty_belief_is_named(members, message):
    with pytest.raises((TypeError, ValueError), match=message):
        meu.SequentialSolver(3).solve(
            meu.Problem(type("Faulty", (Coin,), members)(), meu.QuadraticLoss(), 1e-3)
        )


@pytest.mark.parametrize("solver", SOLVERS, ids=repr)
@pytest.mark.parametrize(
    "belief",
    [meu.Beta(1, 1), GRID, meu.Finite([0.5, 0.5], [[0.2, 0.8], [0.7, 0.3]], [0.2, 0.7])],
    ids=repr,
)
def test_a_utility_of_ones_own_is_saved(belief, solver, tmp_path):
    policy = solver.solve(meu.Problem(belief, Stock(2), 0.002))
    listed = meu.CustomUtility(
        stock, [0.25, 0.5, 0.75], [] if isinstance(belief, meu.Beta) else None
    )
    assert policy.value == solver.solve(meu.Problem(belief, listed, 0.002)).value
    policy.save(tmp_path / "rule.meu")
    loaded = meu.load(tmp_path / "rule.meu")
    for state in (0, 0), (3, 2), (0, 9):
        assert loaded.action_values(*state) == pytest.approx(policy.action_values(*state))
