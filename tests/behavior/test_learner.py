"""The observer who learns the payoffs, against plain recursions."""

import functools
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import meu
from meu.behavior import Gambles, score, simulate
from meu.behavior.observers import Study


class Exact:
    """A state has each option's count of each payoff. A lone option is set against 0."""

    def __init__(self, payoffs, shapes, cost, growth, horizon, switch_cost):
        self.payoffs, self.shapes = np.array(payoffs, float), np.array(shapes, float)
        self.cost, self.growth, self.horizon, self.switch_cost = cost, growth, horizon, switch_cost
        self.best, self.stop = functools.cache(self.best), functools.cache(self.stop)

    def chances(self, counts):
        return (self.shapes + counts) / (self.shapes + counts).sum()

    def stop(self, state):
        return max([self.chances(x) @ self.payoffs for x in state] + [0] * (len(state) == 1))

    def draw(self, state, last, i, later):
        value = -self.cost * (1 + self.growth * np.sum(state))
        for j, chance in enumerate(self.chances(state[i])):
            counts = tuple(n + (k == j) for k, n in enumerate(state[i]))
            value += chance * later((*state[:i], counts, *state[i + 1 :]), i)
        return value - self.switch_cost * (last not in (-1, i))

    def best(self, state, last):
        options = range(len(state) * (np.sum(state) < self.horizon))
        return max([self.stop(state), *(self.draw(state, last, i, self.best) for i in options)])


def learner(payoffs, shapes, options, *terms):
    task = Gambles([payoffs] * options)
    observer = Study([task], "unknown", meu.Dirichlet(payoffs, shapes), None).observer(task, *terms)
    order = [list(payoffs).index(x) for x in task.payoffs[0]]

    def draws(state, last=-1):
        values = observer.action_values(task, [np.array(state)[:, order].tolist()])[1]
        return (values - observer.tolls(np.array([last])))[0]

    return observer, draws


@pytest.mark.parametrize(("cost", "growth"), [(0, 0), (0.002, 0), (0.05, 0), (0.004, 0.2)])
@pytest.mark.parametrize("payoffs", [(-1, 1), (-3, 10), (-5, 0.5)])
def test_one_option_with_two_payoffs_is_solved_exactly(payoffs, cost, growth):
    terms = cost, growth, 50, 0.0
    exact, draws = Exact(payoffs, (0.7, 0.4), *terms), learner(payoffs, (0.7, 0.4), 1, *terms)[1]
    for counts in itertools.product([0, 1, 2, 7, 20], repeat=2):
        assert draws([counts])[0] == pytest.approx(exact.draw((counts,), -1, 0, exact.best))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.data())
def test_plans_lie_between_one_draw_and_the_optimum(data):
    options, size = data.draw(st.sampled_from([(1, 4), (1, 11), (2, 2), (2, 3), (3, 2)]))
    payoffs = data.draw(st.lists(st.integers(-9, 30), min_size=size, max_size=size, unique=True))
    shapes = data.draw(st.lists(st.sampled_from([0.1, 0.5, 2]), min_size=size, max_size=size))
    state = data.draw(st.tuples(*[st.tuples(*[st.integers(0, 2)] * size)] * options))
    horizon = int(np.sum(state)) + data.draw(st.integers(1, 3 if size > 4 else 5))
    cost, growth, switch_cost = (data.draw(st.sampled_from([0, 0.01, 0.2])) for _ in range(3))
    last, terms = data.draw(st.integers(-1, options - 1)), (cost, growth, horizon, switch_cost)
    exact = Exact(payoffs, shapes, *terms)
    for i, value in enumerate(learner(payoffs, shapes, options, *terms)[1](state, last)):
        assert value >= exact.draw(state, last, i, lambda x, _: exact.stop(x)) - 1e-12
        assert value <= exact.draw(state, last, i, exact.best) + 1e-12


def test_a_draw_from_the_wrong_option_loses_at_most_its_cost():
    draws = learner((-32, 0, 3, 32), [0.25] * 4, 2, 0.05)[1]
    for state in np.random.default_rng(0).poisson(0.6, (60, 2, 4)):
        assert np.ptp(draws(state)) <= 0.05 + 1e-9


@pytest.mark.parametrize(("cost", "switch_cost"), [(0.02, 0), (0.1, 0), (0.05, 0.1)])
def test_the_rule_earns_nearly_what_the_optimum_does(cost, switch_cost):
    problem, terms = ((0, 3, 10), (0.4, 0.4, 0.2)), (cost, 0, 10, switch_cost)
    exact, (observer, draws) = Exact(*problem, *terms), learner(*problem, 2, *terms)

    @functools.cache
    def earned(state, last):
        values = draws(state, last)
        if values.max() <= exact.stop(state) + 1e-12:
            return exact.stop(state)
        return exact.draw(state, last, int(values.argmax()), earned)

    start = ((0, 0, 0),) * 2
    best, now = exact.best(start, -1), exact.stop(start)
    assert earned(start, -1) - now >= 0.99 * (best - now)
    observer.expected_samples()
    assert best - draws(start).max() <= 1.5 * observer.approximation.error


def test_simulated_sizes_match_the_solvers_where_both_apply():
    problem = meu.Choice([meu.Option(meu.Beta(1, 1), 2, -1), meu.Option.sure(0)], 0.005)
    design, policy = meu.FixedSampleSolver().solve(problem), meu.SequentialSolver().solve(problem)
    observer = learner((2, -1), (1, 1), 1, 0.005)[0]
    losses = observer.fixed(np.arange(40))[1]
    np.testing.assert_allclose(
        losses, design.value - design.curve(np.arange(40)[:, None]), atol=4e-3
    )
    assert observer.expected_samples() == pytest.approx(policy.expected_samples, rel=0.1)


def test_a_prior_may_be_a_distribution():
    prior = meu.Dirichlet(unseen=1, unseen_payoffs=stats.norm(0, 10))
    log = simulate("optimal", people=2, cost=0.3, prior=prior, rng=0)
    assert (score(log, prior=prior).trials["loss"] == 0).all()


def test_a_prior_must_allow_what_was_drawn():
    with pytest.raises(ValueError, match="no chance"):
        score(simulate(people=1, rng=0), prior=meu.Dirichlet([0, 3]))


def test_choices_are_scored_where_the_cost_is_too_small():
    scores = score(simulate(people=1, rng=0), 1e-9)
    assert scores.trials["note"].str.contains("raise the cost").all()
    assert scores.trials["loss_choosing"].notna().all()
