import math
import pickle

import numpy as np
import pytest

import meu
from meu import Beta, Choice, Grid, Normal, Option, SequentialSolver

FLAT = Option(Beta(1, 1))


def forever(options, discount):
    return Choice(options, 0, population=math.inf, discount=discount)


def solve(options, discount, **named):
    policy = SequentialSolver(**named).solve(forever(options, discount))
    assert policy._rule.kind == "index"
    return policy


def test_one_arm_as_known():
    policy = solve([FLAT, Option.sure(0.6)], 0.9)
    assert policy.value == pytest.approx(6.388269787356779, abs=1e-9)
    assert not policy.should_stop((0, 0), None) and policy.should_stop((0, 1), None)
    assert policy.decision((0, 1), None) == 1


@pytest.mark.parametrize(
    ("options", "discount", "horizon"),
    [
        ([FLAT, FLAT], 0.8, 110),
        ([Option(Beta(2, 5), -1, 2), Option(Grid([0.2, 0.8]), 2, 0), Option.sure(1.1)], 0.7, 70),
        ([FLAT, FLAT, Option(Beta(3, 2))], 0.5, 36),
        ([FLAT, Option(Grid([0, 1])), Option(Beta(2, 2)), Option(Beta(1, 1), 0.5, 0.5)], 0.3, 22),
    ],
)
def test_against_a_sweep_of_all_the_arms(options, discount, horizon):
    policy = solve(options, discount)
    swept = SequentialSolver(horizon).solve(forever(options, discount))
    low, high = policy.bounds
    assert low - 1e-9 <= swept.value <= high + 1e-12
    assert high - low <= 3e-9
    rng = np.random.default_rng(0)
    for turn in range(12):
        state = [x.belief and rng.integers(0, 3, 2).tolist() for x in options]
        state = [
            x if not x or y.belief.allows(*x) else (0, 0)
            for x, y in zip(state, options, strict=True)
        ]
        values = swept.action_values(*state)
        assert values[policy.best_actions(*state)[0]] >= max(values.values()) - 1e-6
        if turn == 0:
            assert policy.action_values(*state) == pytest.approx(values, abs=1e-6)


def test_many_arms():
    beliefs = [Beta(1 + i % 3, 1 + i // 3) for i in range(12)]
    policy = solve(list(map(Option, beliefs)), 0.9, tol=1e-6)
    indices = [meu.gittins_index(x, 0.9) for x in beliefs]
    assert policy.next_option(*[(0, 0)] * 12) == np.argmax(indices)
    assert solve(list(map(Option, beliefs[:4])), 0.9).value < policy.value < 10 * max(indices)


def test_ties_go_to_the_last_arm_and_then_to_the_first():
    policy = solve([FLAT] * 3, 0.9, tol=1e-6)
    state = (0, 1), (1, 1), (1, 1)
    assert [policy.next_option(*state, last=x) for x in (None, 0, 2)] == [1, 1, 2]
    assert policy.best_actions(*state, last=2) == ("draw 2", "draw 1")


def test_it_stops_once_the_leader_cannot_be_caught():
    policy = solve([FLAT, FLAT], 0.9, tol=1e-6)
    assert not policy.should_stop((9, 1), (1, 9))
    assert policy.should_stop((900, 100), (1, 9)) and policy.decision((900, 100), (1, 9)) == 0
    assert policy.expected_samples == math.inf


def test_normal_arms():
    first, second = Normal(0, 1, 1), Normal(0.3, 0.5, 2)
    policy = solve([Option(first), Option(second)], 0.4)
    near = SequentialSolver(3).solve(forever([Option(first), Option(second)], 0.4))
    assert -3e-3 < policy.value - near.value < 0.01
    assert "quadrature" in str(policy.approximation)
    rival = meu.gittins_index(second, 0.4)
    edge = 2 * (rival - meu.gittins_index(first.update(1, 0), 0.4))
    assert [policy.next_option((1, edge + x), (0, 0)) for x in (1e-6, -1e-6)] == [0, 1]


def test_a_normal_arm_is_worth_nothing_at_its_index():
    belief = Normal(1, 2, 3)
    index = meu.gittins_index(belief, 0.9)
    above, below = (solve([Option(belief), Option.sure(index + x)], 0.9) for x in (1e-6, -1e-3))
    assert above.enbs == 0 and 1e-3 < below.enbs < 1e-2


def test_earnings_average_to_the_value():
    rates = [0.2, 0.7]
    policy = solve([Option(Grid(rates)), Option(Grid(rates, [1, 3]))], 0.7)
    rewards = [[policy.earnings([x, y]).reward for y in rates] for x in rates]
    assert np.mean(rewards, axis=0) @ [0.25, 0.75] == pytest.approx(policy.value, abs=1e-8)
    assert sum(policy.earnings(rates).pulls.values()) == pytest.approx(1 / 0.3)


def test_more_arms_are_simulated():
    weak = Option(Beta(1, 1), 0, -1)
    exact = solve([FLAT, FLAT], 0.7).earnings([0.3, 0.6])
    found = solve([FLAT, FLAT, weak, weak, weak], 0.7).earnings([0.3, 0.6, 0.5, 0.5, 0.5])
    assert "simulated" in str(found.approximation)
    assert found.reward == pytest.approx(exact.reward, abs=4 * found.approximation.error)
    assert found.approximation.error < 0.02


def test_episodes_files_and_pickles(tmp_path):
    policy = solve([FLAT, Option(Beta(2, 3), 0, 1)], 0.9, tol=1e-6)
    policy.save(tmp_path / "rule")
    for copy in meu.load(tmp_path / "rule"), pickle.loads(pickle.dumps(policy)):
        assert copy.bounds == policy.bounds and "Gittins index of 1" in str(copy)
        episode = copy.start()
        for outcome in (1, 1, 0, 0, 1):
            assert episode.next_option in [int(x[-1]) for x in policy.best_actions(*episode.state)]
            episode.observe(outcome, episode.next_option)


def test_a_discount_too_near_1_is_refused():
    with pytest.raises(meu.ProblemTooLarge, match="discount"):
        solve([FLAT, FLAT], 1 - 1e-9)


def test_cover_finds_the_indices_ahead_of_time(monkeypatch):
    policy = solve([FLAT, FLAT], 0.8, cover=6)
    monkeypatch.delattr(meu._core, "pull_against")
    assert policy.next_option((1, 3), (2, 0)) == 1
