"""Episodes that take whole batches, and that keep to a batch which their policy chose."""

import copy
import pickle

import pytest
from scipy import stats

import meu

FLAT = meu.Beta(1, 1)
BET = meu.Problem(FLAT, meu.TakeOrLeave(1, 0, 0.5), 0.001, look_cost=0.005)
URNS = meu.Finite([0.5, 0.5], [[0.6, 0.3, 0.1], [0.2, 0.3, 0.5]], outcomes=["a", "b", "c"])
UNSEEN = meu.Dirichlet([0], unseen=1, unseen_payoffs=[1, 5])
TEST = meu.HypothesisTest(
    stats.bernoulli(0.3), stats.bernoulli(0.6), type1_loss=50, type2_loss=50, cost=1
)
CASES = {
    "beta": (meu.Problem(FLAT, meu.TakeOrLeave(1, 0, 0.5), 0.002), (2, 1), [1, 0, 1]),
    "lot": (meu.Problem(meu.Lot(9, FLAT), meu.TakeOrLeave(1, 0, 0.5), 0.002), ([2, 1],), [1, 0, 1]),
    "finite": (
        meu.Problem(URNS, meu.UtilityMatrix([[1, 0], [0, 1]]), 0.01),
        ({"c": 2, "a": 1},),
        "cac",
    ),
    "dirichlet": (
        meu.Problem(meu.Dirichlet([4, -1, 0]), meu.MeanPayoff(1), 0.01),
        (1, 2, 0),
        [-1, 4, -1],
    ),
    "unseen": (meu.Problem(UNSEEN, meu.MeanPayoff(1.4), 0.02), ({0: 2, 5: 1},), [0, 5, 0]),
    "normal": (meu.Problem(meu.Normal(0, 1, 2), meu.MeanPayoff(), 0.01), (3, 0.5), [2, -1, 0.5]),
    "gamma": (meu.Problem(meu.Gamma(3, 1), meu.MeanPayoff(3), 0.01), (3, 8), [0, 7, 1]),
    "test": (TEST, ({0: 2, 1: 1},), [0, 1, 0]),
    "test by list": (TEST, ([0, 0, 1],), [0, 1, 0]),
}


@pytest.mark.parametrize("looks", [None, 2])
@pytest.mark.parametrize("name", CASES)
def test_a_batch_is_its_draws(name, looks):
    problem, batch, draws = CASES[name]
    policy = meu.SequentialSolver(8, 0.01, looks=looks).solve(problem)
    whole, single = policy.start(), policy.start()
    for _ in range(2):
        whole.observe_batch(*batch)
        for outcome in draws:
            single.observe(outcome)
        assert (whole.n, whole.next_batch) == (single.n, single.next_batch)
        assert whole.action_values == pytest.approx(single.action_values)
    with pytest.raises(ValueError, match="draw 9, past the horizon of 8"):
        whole.observe_batch(*batch)


def test_a_choice_takes_an_entry_for_each_option():
    options = [meu.Option(FLAT, name="a"), meu.Option.sure(0.4), meu.Option(FLAT, name="b")]
    episode = meu.SequentialSolver(looks=[4, 10]).solve(meu.Choice(options, 0.001)).start()
    assert episode.next_batch == 4
    episode.observe_batch({"a": (3, 1), "b": (1, 1)})
    assert (episode.next_batch, episode.next_option) == (2, "b")
    episode.observe_batch(None, None, (2, 0))
    assert (episode.state, episode.last, episode.next_batch) == (((3, 1), None, (3, 1)), "b", 6)


def test_a_refused_batch_changes_nothing():
    lot = meu.Problem(meu.Lot(9, [1, 1, 1] + [0] * 7), meu.TakeOrLeave(-9, 0, -1), 0.01)
    episode = meu.SequentialSolver().solve(lot).start()
    episode.observe_batch(1, 2)
    for batch, message in ((2, 0), "rules out"), ((-1, 2), "successes must be"):
        with pytest.raises(ValueError, match=message):
            episode.observe_batch(*batch)
    assert (episode.n, episode.state) == (3, (1, 2))
    with pytest.raises(TypeError, match="one list of outcomes"):
        meu.SPRTSolver().solve(TEST).start().observe_batch(1, 0)


def test_it_keeps_to_the_batch_that_it_began():
    policy = meu.SequentialSolver(40, looks="best").solve(BET)
    episode, size = policy.start(), policy.next_batch(0, 0)
    assert policy.should_stop(size - 1, 0)
    for n in range(size):
        assert (episode.should_stop(), episode.next_batch) == (False, size - n)
        episode = copy.copy(pickle.loads(pickle.dumps(episode)))
        episode.observe(1)
    assert episode.should_stop() and episode.next_batch == 0
    episode.reset()
    assert episode.next_batch == size


def test_the_value_of_finishing_a_batch():
    """It is the value of beginning it, less what has been paid."""
    options = [meu.Option(FLAT), meu.Option(FLAT, 1.1, 0)]
    policy = meu.SequentialSolver(12, looks="best").solve(
        meu.Choice(options, 0.001, look_cost=0.01)
    )
    values = []
    for outcome in 0, 1:
        episode = policy.start()
        episode.observe(outcome, 0)
        assert episode.best_actions == ("draw 1",) and episode.next_batch > 1
        values += episode.action_values.values()
    assert sum(values) / 2 - 0.011 == pytest.approx(policy.value)


def test_a_batch_that_runs_over_begins_no_other():
    policy = meu.SequentialSolver(60, looks="best").solve(BET)
    size = policy.next_batch(0, 0)
    for successes in range(size + 3):
        episode, state = policy.start(), (successes, size + 2 - successes)
        episode.observe_batch(*state)
        assert episode.next_batch == policy.next_batch(*state)
