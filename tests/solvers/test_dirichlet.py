import itertools
import pickle

import dirichlet_oracle as slow
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import meu
from meu.design import Design
from meu.engines import counts as counts_engine
from meu.processes.choice import ChoiceProcess
from meu.settings import Settings
from meu.solvers.advice import Adviser

SHAPES = st.sampled_from([0.05, 0.5, 1.0, 2.0, 7.3])
COSTS = st.sampled_from([0.0, 0.003, 0.02, 0.1])


@st.composite
def beliefs(draw, most=4):
    payoffs = draw(st.lists(st.integers(-6, 8), min_size=2, max_size=most, unique=True))
    return meu.Dirichlet(payoffs, [draw(SHAPES) for _ in payoffs])


def utility_and_worth(name, belief):
    return {
        "take": (meu.MeanPayoff(0.7), slow.best_mean([belief.payoffs], [0.7])),
        "estimate": (meu.QuadraticLoss(), slow.minus_variance(belief.payoffs)),
        "report": (meu.LogScore(), slow.divergence(belief.counts)),
    }[name]


@pytest.mark.parametrize("name", ["take", "estimate", "report"])
@settings(max_examples=15, deadline=None)
@given(beliefs(), COSTS, st.sampled_from([0, 0.02]))
def test_one_option_equals_the_oracle(name, belief, cost, increase):
    utility, worth = utility_and_worth(name, belief)
    cost = meu.LinearCost(cost, increase)
    problem = meu.Problem(belief, utility, cost)
    oracle = slow.Oracle([belief.counts], worth, cost, 6)
    policy = meu.SequentialSolver(6).solve(problem)
    assert policy.value == approx(oracle.best(oracle.root), abs=1e-11)
    for state in itertools.product(range(2), repeat=len(belief.payoffs)):
        draw = oracle.draws((state,))[0]
        assert policy.action_values(state)["draw"] == approx(draw, abs=1e-11)
        assert policy.should_stop(state) == (draw <= oracle.stop((state,)) + 1e-12)
    for steps in (1, 2):
        earned = meu.MyopicSolver(steps, 6).solve(problem).value
        assert earned == approx(oracle.earned(oracle.root, steps), abs=1e-11)
    design, curve = meu.FixedSampleSolver(6).solve(problem), [oracle.fixed([n]) for n in range(7)]
    assert design.curve(range(7)) == approx(curve, abs=1e-11)
    assert design.value == approx(max(curve), abs=1e-11)


@pytest.mark.parametrize(("name", "cost"), [("take", 0.04), ("estimate", 0.02), ("report", 0.04)])
def test_no_horizon_equals_a_long_one(name, cost):
    belief = meu.Dirichlet([-2, 1, 4], [1, 0.5, 0.8])
    utility, worth = utility_and_worth(name, belief)
    problem = meu.Problem(belief, utility, cost)
    oracle = slow.Oracle([belief.counts], worth, cost, 38)
    policy = pickle.loads(pickle.dumps(meu.SequentialSolver().solve(problem)))
    assert policy.value == approx(oracle.best(oracle.root), abs=1e-8)
    assert policy.sample_size_distribution({4: 0.5, -2: 0.5}).sum() == approx(1)
    assert meu.FixedSampleSolver().solve(problem).n == meu.FixedSampleSolver(38).solve(problem).n
    report = meu.check_monotone(problem, 30)
    earned = meu.MyopicSolver().solve(problem).value
    assert bool(report.myopic_is_optimal) == (earned == approx(policy.value, abs=1e-10))


@pytest.mark.parametrize(
    ("utility", "binary"),
    [
        (meu.MeanPayoff(3), meu.TakeOrLeave(4, 0, 3)),
        (meu.QuadraticLoss(), meu.QuadraticLoss(16)),
        (meu.LogScore(), meu.LogScore()),
    ],
)
def test_two_payoffs_equal_beta_on_both_kernels(utility, binary):
    problem = meu.Problem(meu.Dirichlet([4, 0], [1.5, 1]), utility, 0.002)
    twin, uncapped = meu.Problem(meu.Beta(1.5, 1), binary, 0.002), Settings(None, 1e-12, 1e9)
    expected = meu.SequentialSolver().solve(twin)
    rule = counts_engine.rule(problem, problem.process(uncapped), uncapped, None)
    for policy in meu.Policy(problem, rule), meu.SequentialSolver().solve(problem):
        assert policy.value == approx(expected.value, abs=1e-10)
        assert policy.expected_samples == approx(expected.expected_samples)
        assert policy.action_values({4: 3, 0: 1}) == approx(expected.action_values(3, 1))
        assert policy.posterior(3, 1) == meu.Dirichlet([4, 0], [4.5, 2])
    fixed = meu.FixedSampleSolver().solve(twin)
    curve = counts_engine.curve(problem, problem.process(uncapped), uncapped)
    for design in Design(problem, curve, curve.best(None)), meu.FixedSampleSolver().solve(problem):
        assert (design.n, design.value, design.evpi) == approx((fixed.n, fixed.value, fixed.evpi))
        assert design.near_optimal() == fixed.near_optimal()


@pytest.mark.parametrize("a", [1e-3, 0.5, 30, 1e6])
@pytest.mark.parametrize("b", [1e-3, 2, 1e6])
def test_perfect_information_equals_betas(a, b):
    outside = 0.98 * a / (a + b) if max(a, b) < 1e6 else a / (a + b)
    expected = meu.Problem(meu.Beta(a, b), meu.TakeOrLeave(1, 0, outside), 1).model.evpi
    found = meu.Problem(meu.Dirichlet([1, 0], [a, b]), meu.MeanPayoff(outside), 1).model.evpi
    assert found == approx(expected, rel=1e-7)


@settings(max_examples=15, deadline=None)
@given(beliefs(3), COSTS, st.sampled_from([0, 0.03]), st.booleans(), st.booleans())
def test_a_choice_equals_the_oracle(second, cost, switch_cost, has_sure, is_single):
    urns = [meu.Dirichlet([-2, 1, 4], [1, 0.5, 0.8]), second][: 1 if is_single else 2]
    sure = [1.0] * (has_sure or is_single)
    problem = meu.Choice([*map(meu.Option, urns), *map(meu.Option.sure, sure)], cost, switch_cost)
    worth = slow.best_mean([urn.payoffs for urn in urns], sure)
    oracle = slow.Oracle([urn.counts for urn in urns], worth, cost, 5, switch_cost)
    policy = pickle.loads(pickle.dumps(meu.SequentialSolver(5).solve(problem)))
    assert policy.value == approx(oracle.best(oracle.root), abs=1e-11)
    assert policy.sample_size_distribution().sum() == approx(1)
    states = [(first, *oracle.root[1:]) for first in [(0, 1, 0), (2, 0, 0), (1, 0, 1)]]
    for state, values in zip(states, policy.batch_action_values(states, 0), strict=True):
        draws = oracle.draws(state, 0)
        assert values[-len(urns) :] == approx(draws, abs=1e-11)
        assert policy.should_stop(*state, last=0) == (max(draws) <= oracle.stop(state) + 1e-12)
        assert policy.action_values(state, last=0)[policy.best_actions(state, last=0)[0]] == approx(
            values.max()
        )
    for steps in (1, 2):
        earned = meu.MyopicSolver(steps, 5).solve(problem).value
        assert earned == approx(oracle.earned(oracle.root, steps), abs=1e-11)
    sizes = [n for n in itertools.product(range(6), repeat=len(urns)) if sum(n) <= 5]
    design, curve = meu.FixedSampleSolver(5).solve(problem), list(map(oracle.fixed, sizes))
    assert design.curve(sizes) == approx(curve, abs=1e-11)
    assert design.value == approx(max(curve), abs=1e-11)


def test_a_choice_with_no_horizon():
    urns = meu.Dirichlet([0, 0.4, 1]), meu.Dirichlet([0.1, 0.5, 0.9], 0.5)
    problem = meu.Choice(map(meu.Option, urns), 0.012, 0.002)
    policy, design = meu.SequentialSolver().solve(problem), meu.FixedSampleSolver().solve(problem)
    assert policy.value == approx(meu.SequentialSolver(18).solve(problem).value, abs=1e-9)
    assert meu.MyopicSolver(12).solve(problem).value == approx(policy.value, abs=1e-6)
    sizes = list(itertools.product(range(12), repeat=2))
    assert design.n == sizes[design.curve(sizes).argmax()]
    rng = np.random.default_rng(0)
    means = [rng.dirichlet(urn.counts, 400_000) @ urn.payoffs for urn in urns]
    assert design.value_now + design.evpi == approx(np.maximum(*means).mean(), abs=1e-3)
    truths, sizes = [[0.2, 0.3, 0.5], [0.3, 0.3, 0.4]], []
    for _ in range(300):
        state, last = np.zeros((2, 3), int), None
        while (last := policy.next_option(state, last=last)) is not None:
            state[last, rng.choice(3, p=truths[last])] += 1
        sizes.append(state.sum())
    draws = sum(policy.outcomes(truths).draws.values())
    assert np.mean(sizes) == approx(draws, abs=4 * stats.sem(sizes))


def test_options_with_two_payoffs_are_binary():
    options = [meu.Option(meu.Dirichlet([4, 0], [1, 2])), meu.Option(meu.Beta(1, 1), 3, 0)]
    twin = [meu.Option(meu.Beta(1, 2), 4, 0), options[1]]
    first, second = (meu.SequentialSolver().solve(meu.Choice(x, 0.02)) for x in (options, twin))
    assert (type(first), first.value) == (type(second), second.value)


@pytest.mark.parametrize("steps", [1, 2])
@pytest.mark.parametrize("unseen", [[-3, 5], stats.rv_discrete(values=([-3, 5], [0.5, 0.5]))])
def test_a_list_of_unseen_payoffs_is_a_wider_dirichlet(steps, unseen):
    solver, utility = meu.MyopicSolver(steps, runs=4000), meu.MeanPayoff(0.3)
    policy = solver.solve(meu.Problem(meu.Dirichlet([0], [1], 1, unseen), utility, 0.02))
    exact = solver.solve(meu.Problem(meu.Dirichlet([0, -3, 5], [1, 0.5, 0.5]), utility, 0.02))
    assert policy.value == approx(exact.value, abs=4 * policy.approximation.error)
    assert policy.action_values(5, 0, -3) == approx(exact.action_values(1, 1, 1))
    truth = {5: 0.4, -3: 0.6}
    assert policy.sample_size_distribution(truth) == approx(exact.sample_size_distribution(truth))


def test_no_payoff_need_be_known():
    belief = meu.Dirichlet(unseen=1, unseen_payoffs=stats.norm(0, 2))
    problem = meu.Problem(belief, meu.MeanPayoff(), 0.02)
    policy = pickle.loads(pickle.dumps(meu.MyopicSolver(runs=2000).solve(problem)))
    # One draw moves the mean to half of what it pays.
    assert policy.action_values()["draw"] == approx(stats.norm.pdf(0) - 0.02, abs=1e-4)
    assert policy.action_values([1.5, 4.5])["take"] == approx(2)
    assert policy.posterior(1.5, 1.5).counts.tolist() == [2]
    assert "approximate" in str(policy)


def test_too_large_a_choice_is_refused():
    problem = meu.Choice([meu.Option(meu.Dirichlet(range(6)))] * 2, 1e-4)
    with pytest.raises(meu.ProblemTooLarge, match="horizon of at most"):
        meu.SequentialSolver(max_memory=2e7).solve(problem)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: meu.Dirichlet([1, 1, 2]), "payoffs must be distinct"),
        (lambda: meu.Dirichlet([1]), "two or more"),
        (lambda: meu.Dirichlet([1, 2], [1, 0]), r"counts\[1\]"),
        (lambda: meu.Dirichlet([1, 2], [1, 1, 1]), "each of 2 payoffs"),
        (lambda: meu.Dirichlet([1, 2], unseen=1), "go together"),
        (lambda: meu.Dirichlet(unseen=1, unseen_payoffs=stats.cauchy()), "finite mean"),
        (lambda: meu.Dirichlet([1, 2]).update({3: 1}), "payoff must be one of"),
        (lambda: meu.Option(meu.Dirichlet([1, 2]), success=3), "must not be given"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


@settings(max_examples=40, deadline=None)
@given(beliefs(3), st.floats(-3, 5), st.sampled_from([0.002, 0.01, 0.05]))
def test_no_ceiling_cuts_off_a_useful_draw(belief, outside, cost):
    """A last draw that is free, and never worth reaching, leaves no cost to prove anything by."""
    for utility in meu.MeanPayoff(outside), meu.QuadraticLoss(0.3):
        proved = meu.SequentialSolver(60).solve(meu.Problem(belief, utility, cost))
        costs = [cost] * 60 + [1e6, 0]
        plain = meu.SequentialSolver().solve(meu.Problem(belief, utility, costs))
        assert proved.value == approx(plain.value, abs=1e-11)


def test_risk_applies_to_unseen_payoffs():
    belief = meu.Dirichlet(unseen=1, unseen_payoffs=stats.norm(1, 2))
    problem = meu.Problem(belief, meu.MeanPayoff(risk=meu.ExponentialUtility(0.3)), 0.1)
    take = meu.MyopicSolver(runs=100).solve(problem).action_values()["take"]
    assert take == approx((1 - np.exp(-0.3 + 0.6**2 / 2)) / 0.3, abs=1e-7)


@pytest.mark.parametrize("other", [meu.Option.sure(2), meu.Option(meu.Beta(1, 2), 4, 0)])
def test_two_payoffs_keep_their_kind_in_a_choice(other):
    choice = meu.Choice([meu.Option(meu.Dirichlet([4, 0], [1.5, 1])), other], 0.05)
    for solver in (meu.SequentialSolver(), meu.MyopicSolver()):
        assert solver.solve(choice).posterior((3, 1), (0, 0))[0] == meu.Dirichlet([4, 0], [4.5, 2])


@pytest.mark.parametrize(
    ("belief", "solver"),
    [
        (meu.Dirichlet(range(5)), meu.SequentialSolver()),
        (meu.Dirichlet(range(8)), meu.SequentialSolver(40)),
        (meu.Dirichlet(unseen=1, unseen_payoffs=stats.norm(3, 2)), meu.MyopicSolver(3)),
    ],
)
def test_a_refusal_comes_before_the_work(belief, solver, monkeypatch):
    after, sizes = ChoiceProcess.after, []

    def counted(process, states, *rest):
        sizes.append(len(states))
        assert sum(sizes) < 2e6
        return after(process, states, *rest)

    monkeypatch.setattr(ChoiceProcess, "after", counted)
    monkeypatch.setattr(Adviser, "message", lambda _: "too large")  # its trials are other solves
    with pytest.raises(meu.ProblemTooLarge):
        solver.solve(meu.Choice([meu.Option(belief)] * 2, 0.004))
