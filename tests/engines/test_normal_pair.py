import itertools
import pickle

import normal_oracle
import numpy as np
import pytest

import meu
from meu.engines.normal import pair_tables as normal_pair_tables

FIRST, SECOND = (0.2, 1, 2), (0, 0.8, 1)


def choice(cost, switch_cost=0, first=FIRST, second=SECOND):
    return meu.Choice([meu.Option(meu.Normal(*x)) for x in (first, second)], cost, switch_cost)


@pytest.mark.parametrize("lookahead", [None, 1, 3])
@pytest.mark.parametrize(
    ("costs", "switch_cost"),
    [([0.01] * 8, 0), ([0.06] * 10, 0.02), ([0.01, 0.2, 0, 0.01, 0.03, 0.001], 0.01)],
)
def test_against_the_oracle(costs, switch_cost, lookahead):
    value, leads, seen = normal_oracle.solve_pair(FIRST, SECOND, costs, switch_cost, lookahead)
    solver = meu.MyopicSolver(lookahead) if lookahead else meu.SequentialSolver()
    policy = solver.solve(choice(costs, switch_cost))
    assert policy.value == pytest.approx(value, abs=1e-4 if lookahead else 1e-6)
    for a, b, last, i in itertools.product((1, 4), range(8), (0, 1), (5_500, 5_900, 6_050)):
        if a + b < len(costs):
            state = (a, (leads[i] * (4 + a) - 0.8) / a), (b, 0)
            draws = policy.batch_action_values([state], [last])[0, 2:]
            wanted = seen(a, b, last)[:, i]
            assert draws == pytest.approx(wanted, abs=3e-6)
            best = wanted.argmax() if wanted.max() > max(leads[i], 0) else None
            assert policy.next_option(*state, last=last) == best


@pytest.mark.parametrize("problem", [choice(0.02, 0.01), choice(0.01, 0, SECOND, SECOND)])
def test_stated_error_covers_a_finer_solve(problem, monkeypatch):
    policy = meu.SequentialSolver().solve(problem)
    monkeypatch.setattr(normal_pair_tables, "WIDTH", 2.0)
    monkeypatch.setattr(normal_pair_tables, "TIE", 1e-13)
    finer = meu.SequentialSolver().solve(problem)
    assert abs(policy.value - finer.value) <= policy.approximation.error < 1e-8


@pytest.mark.parametrize("lookahead", [None, 2])
@pytest.mark.parametrize(
    "problem", [choice(0.02, 0.01), choice(0.01, 0.001, SECOND, SECOND), choice(0.002)]
)
def test_the_bounds_follow_tol(problem, lookahead, monkeypatch):
    def solve(tol):
        solver = (
            meu.MyopicSolver(lookahead, tol=tol) if lookahead else meu.SequentialSolver(tol=tol)
        )
        return solver.solve(problem)

    policies = {tol: solve(tol) for tol in (1e-2, 1e-5, 1e-9, 1e-12)}
    monkeypatch.setattr(normal_pair_tables, "WIDTH", 2.0)
    truth = solve(1e-15).value
    for tol, policy in policies.items():
        lower, upper = policy.bounds
        assert lower <= truth <= upper <= lower + tol
        assert policy.sample_size_distribution().sum() == pytest.approx(1, abs=1e-9)
    assert abs(policies[1e-2].value - truth) > abs(policies[1e-12].value - truth)


def test_an_option_all_but_known_is_a_sure_one():
    pair = meu.SequentialSolver().solve(choice(0.01, 0, FIRST, (0, 1e-7, 1)))
    single = meu.SequentialSolver().solve(meu.Problem(meu.Normal(*FIRST), meu.MeanPayoff(), 0.01))
    assert pair.value == pytest.approx(single.value, abs=1e-10)
    assert pair.expected_samples == pytest.approx(single.expected_samples, abs=1e-8)
    values = pair.action_values((3, 0.1), (500, 0))
    assert values["draw 0"] == pytest.approx(single.action_values(3, 0.1)["draw"], abs=1e-10)
    simulated = pair.outcomes([0.5, 0])
    wanted = single.act_probabilities(0.5)["take"]
    assert simulated.choices[0] == pytest.approx(wanted, abs=4 * simulated.approximation.error)


def test_outcomes_agree_with_the_value():
    """The value's slopes in the two costs and in a mean are the draws, switches and choices."""

    def value(cost=0.02, switch_cost=0.01, mean=0.2):
        return meu.SequentialSolver().solve(choice(cost, switch_cost, (mean, 1, 2))).value

    policy = pickle.loads(pickle.dumps(meu.SequentialSolver().solve(choice(0.02, 0.01))))
    outcomes = policy.outcomes()
    assert outcomes.sample_sizes.sum() == pytest.approx(1, abs=1e-10)
    assert sum(outcomes.draws.values()) == pytest.approx(policy.expected_samples)
    slopes = np.array([value(0.02 + 1e-7), value(0.02, 0.01 + 1e-7), value(mean=0.2 + 1e-7)])
    wanted = [-policy.expected_samples, -outcomes.switches, outcomes.choices[0]]
    assert (slopes - policy.value) / 1e-7 == pytest.approx(wanted, rel=1e-4)


def test_too_large():
    with pytest.raises(meu.ProblemTooLarge, match="horizon of at most"):
        meu.SequentialSolver().solve(choice(1e-6, 0.01))
    with pytest.raises(meu.ProblemTooLarge, match="horizon of at most"):
        meu.SequentialSolver().solve(choice(1e-9))


def test_fixed_sizes_at_a_tiny_cost():
    """EVSI falls short of EVPI by k / n from each option, so n is the root of k / cost."""
    like = [meu.Option(meu.Normal(0, 1, 1))] * 2
    k = 1 / (4 * np.pi**0.5)
    design = meu.FixedSampleSolver().solve(meu.Choice(like, 1e-20))
    assert design.n == pytest.approx([(k / 1e-20) ** 0.5] * 2, rel=0.01)


@pytest.mark.parametrize("solver", [meu.SequentialSolver(), meu.MyopicSolver(3)])
@pytest.mark.parametrize("first", [FIRST, SECOND, (1, 3, 0.5)])
def test_the_path_of_larger_steps_equals_the_whole_table(solver, first):
    path, whole = (solver.solve(choice(0.02, x, first)) for x in (0, 1e-300))
    assert path.value == pytest.approx(whole.value, abs=1e-10)
    assert path.expected_switches == pytest.approx(whole.expected_switches, abs=1e-7)
    for a, b in itertools.product((0, 1, 7, 60), repeat=2):
        state = (a, 0.1), (b, 0.2)
        assert path.action_values(*state) == pytest.approx(whole.action_values(*state), abs=1e-10)
        assert path.next_option(*state) == whole.next_option(*state)
