"""Boxes, best choice and bandits, against plain recursions and published optima."""

import functools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

import meu
from meu.behavior import Bandit, BestChoice, Boxes, read_log, score, simulate
from meu.behavior.observers import Study


def solved(task, **terms):
    return meu.SequentialSolver().solve(task.problem(**terms))


def values_after(task, outcomes, cost=None):
    """Of stopping and of drawing."""
    state = functools.reduce(lambda state, x: task.add(state, 0, x), outcomes, task.start)
    observer = Study([task], "known", None, None).observer(task, cost)
    choosing, drawing = observer.action_values(task, [state])
    return choosing.max(), drawing.max()


@pytest.mark.parametrize(
    ("prior", "value", "opened"),
    [(None, 107.17571139335631, 4.00), (meu.Beta(1, 1), 177.21196906023937, 3.14)],
)
def test_the_optimum_of_25_boxes(prior, value, opened):
    policy = solved(Boxes(size=25, right=250, wrong=-100, decrease=10), cost=0, prior=prior)
    assert policy.value == pytest.approx(value, rel=1e-12)
    assert policy.expected_samples == pytest.approx(opened, abs=0.005)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from([0, 3, 12]), st.sampled_from([0, 2]), st.lists(st.integers(0, 1), max_size=6)
)
def test_boxes_against_a_recursion(decrease, cost, seen):
    def stop(ones, zeros):
        chance = stats.binom.sf(3 - ones, 7 - ones - zeros, 0.5)
        return -20 + max(chance, 1 - chance) * (120 - decrease * (ones + zeros))

    def draw(ones, zeros):
        return (best(ones + 1, zeros) + best(ones, zeros + 1)) / 2 - cost

    @functools.cache
    def best(*state):
        return max(stop(*state), draw(*state) if sum(state) < 7 else -math.inf)

    state = sum(seen), len(seen) - sum(seen)
    found = values_after(Boxes(7, 100, -20, decrease, cost=cost), seen)
    assert found == pytest.approx((stop(*state), draw(*state)))


def chance_of_the_best(size):
    """Gilbert and Mosteller's formula, from the thresholds with so many values to come."""

    def excess(x, left):
        return sum((x**-j - 1) / j for j in range(1, left + 1)) - 1

    d = [optimize.brentq(excess, 0.4, 1, (left,)) for left in range(size - 1, 0, -1)] + [0]
    d = np.array(d)
    later = (
        (d[:r] ** r - d[:r] ** size * r / size).sum() / (r * (size - r)) - d[r] ** size / size
        for r in range(1, size)
    )
    return (1 - d[0] ** size) / size + sum(later), d


@pytest.mark.parametrize("size", [1, 2, 10, 40])
def test_the_chance_of_taking_the_best(size):
    assert solved(BestChoice(size)).value == pytest.approx(chance_of_the_best(size)[0], abs=1e-5)


def test_the_threshold_holds_in_any_distribution():
    chance, thresholds = chance_of_the_best(10)
    assert chance == pytest.approx(0.6087, abs=5e-5)
    prices = stats.norm(50, 10)
    task = BestChoice(10, prices, lowest=True)
    stop, draw = values_after(task, [70, 60, prices.isf(thresholds[2])])
    assert stop == pytest.approx(thresholds[2] ** 7) and draw == pytest.approx(stop, abs=2e-5)


def test_pay_by_value_follows_its_recursion():
    task, later = BestChoice(8, stats.expon(), "value", cost=0.05), [0.95]
    for _ in range(7):
        later.append(later[-1] + math.exp(-later[-1]) - 0.05)
    assert solved(task).value == pytest.approx(later[7], abs=5e-5)
    assert values_after(task, [0.2, 3, 1.5]) == pytest.approx((1.5, later[4]), abs=5e-5)


@pytest.mark.parametrize("seen", [(0.9,), (0.3,), (0.2, 0.7), (0.55, 0.5)])
@pytest.mark.parametrize("pay", [(5, 3), (5, 3, 1)])
def test_pay_by_rank_against_integration(pay, seen):
    def stop(values):
        rank, left = sum(x > values[-1] for x in values), 3 - len(values)
        p = 1 - values[-1]
        chances = (math.comb(left, k) * p**k * (1 - p) ** (left - k) for k in range(left + 1))
        return sum(x * chance for x, chance in zip(pay[rank:], chances, strict=False))

    def draw(values):
        def best(x):
            later = (*values, x)
            return stop(later) if len(later) == 3 else max(stop(later), draw(later))

        return integrate.quad(best, 0, 1, points=values, epsabs=1e-5)[0]

    found = values_after(BestChoice(3, pay=pay), seen)
    assert found[0] == pytest.approx(stop(seen)) and found[1] == pytest.approx(draw(seen), abs=2e-3)


def test_the_stated_error_covers_the_true_one():
    scores = score(simulate("optimal", BestChoice(10), people=2, rng=0))
    error = abs(solved(BestChoice(10)).value - chance_of_the_best(10)[0])
    assert error <= scores.approximation.error < 1e-4


@pytest.mark.parametrize(
    ("task", "value"), [(Bandit(), 12.431264905858743), (Bandit(3, 15), 9.912538079865461)]
)
def test_the_optimum_of_a_bandit(task, value):
    assert solved(task).value == pytest.approx(value, rel=1e-12)


def test_a_bandits_mean_loss_is_what_a_rule_falls_short_by():
    games = [[(k >> i) & 1 for i in range(4)] for k in range(16)]
    rows = [(k, "A", x) for k, game in enumerate(games) for x in game]
    log = read_log(pd.DataFrame(rows, columns=["subject", "choice", "reward"]), Bandit(2, 4))
    chances, trials = [1 / (5 * math.comb(4, sum(game))) for game in games], score(log).trials
    assert chances @ trials["loss"] == pytest.approx(solved(Bandit(2, 4)).value - 2)
    assert trials["agrees_drawing"][[0, 15]].tolist() == [0, 1]
    assert trials[["oversampled", "fixed_n", "paper_n", "agrees"]].isna().all().all()


TASKS = [
    [Boxes(colours=("yellow", "blue")), Boxes(9, 100, -100, 0, ("red", "green"), cost=1)],
    [BestChoice(6), BestChoice(5, stats.norm(50, 10), [5, 3], lowest=True, cost=0.01)],
    [BestChoice(5, stats.gamma(2.5), "value")],
    [Bandit(pulls=8), Bandit(3, 5, [0.2, 0.5, 1], reward=10)],
]


@pytest.mark.parametrize("tasks", TASKS)
def test_the_optimum_loses_nothing_also_from_a_file(tasks, tmp_path):
    log = simulate("optimal", tasks, people=8, trials=4, rng=0)
    log.to_csv(tmp_path / "log.csv")
    again = read_log(tmp_path / "log.csv")
    assert again.tasks == tuple(tasks) and again.trials["choice"].equals(log.trials["choice"])
    pd.testing.assert_frame_equal(again.draws, log.draws)
    assert (score(again).trials["loss"] == 0).all()


@pytest.mark.parametrize("tasks", TASKS)
def test_any_model_keeps_to_the_draws_allowed(tasks):
    stop = {"stop": 0.3} if tasks[0].fewest < tasks[0].horizon else {}  # a bandit has no stops
    log = simulate("geometric", tasks[0], min_size=0, rng=0, **stop)
    assert log.trials["sample_size"].between(tasks[0].fewest, tasks[0].horizon).all()
    losses = score(log).trials["loss"]
    assert np.isfinite(losses).all() and losses.min() >= 0 and losses.max() > 0


def test_boxes_by_condition():
    rows = {"subject": 1, "trial": [1, 1, 2], "box": [17, 3, 9], "colour": ["Y", "B", "Y"]}
    frame = pd.DataFrame(rows | {"decrease": [0, 0, 10], "choice": "Y"})
    log = read_log(frame, Boxes(), columns={"outcome": "colour"})
    assert log.tasks == (Boxes(decrease=0, colours=("B", "Y")), Boxes(colours=("B", "Y")))
    assert log.draws["outcome"].tolist() == [1, 0, 1]
    with pytest.raises(ValueError, match="contradicts the decrease"):
        read_log(frame, Boxes(decrease=5), columns={"outcome": "colour"})


@pytest.mark.parametrize(
    "cells",
    [
        {"value": [0.2, 0.9]},
        {"value": [0.2, 0.9], "response": ["Reject", "Accept"]},
        {"value": [0.2, 0.9], "choice": [0, 1]},
        {"value": [0.2, 0.9], "choice": 0.9},
        {"value": [0.2, 0.9, 0.4], "choice": 2},
        {"sequence": ["0.2 0.9"]},
        {"sequence": ["0,2; 0,9; 0,4"], "values_seen": 2},
        {"sequence": ["[0.2, 0.9, 0.4]"], "choice": 2},
        {"trial": 1, "value_1": [0.2], "value_2": 0.9, "value_3": 0.4, "samples": 2},
    ],
)
def test_the_layouts_of_best_choice(cells):
    log = read_log(pd.DataFrame({"subject": 1, **cells}), BestChoice(3))
    assert log.draws["outcome"].tolist() == [0.2, 0.9] and log.trials["sample_size"][0] == 2


def test_a_bandits_games():
    rows = {
        "subject": 1,
        "game": [1, 1, 2],
        "trial": [1, 2, 1],
        "arm": [2, 1, 2],
        "reward": [1, 0, 1],
    }
    log = read_log(pd.DataFrame(rows | {"block": rows["game"]}), Bandit(2, 2, reward=5))
    assert log.draws.to_numpy().tolist() == [[0, 1, 5], [0, 0, 0], [1, 1, 5]]
    assert "1 of 2 trials end before their last pull" in log.reading.notes
    assert score(log).trials["loss"].round(9).tolist() == [round(5 / 6, 9), 0]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Boxes(24), "odd"),
        (lambda: Boxes(decrease=20), "at most 14"),
        (lambda: Bandit(rates=[0.5]), "each of 2 arms"),
        (lambda: BestChoice(distribution=stats.poisson(3)), "continuous"),
        (lambda: BestChoice(pay="rank"), "list by rank"),
        (lambda: BestChoice(pay=range(6)), "at most 5"),
        (lambda: BestChoice(5, stats.cauchy(), "value"), "a mean"),
        (lambda: BestChoice().problem(prior=meu.Beta(1, 1)), "no effect"),
        (lambda: read_log(pd.DataFrame({"subject": [1], "value": 7}), BestChoice()), "0 and 1"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_slips_are_mended_or_refused():
    rows = pd.DataFrame({"subject": 1, "outcome": ["blue", "blue.", "\uff52ed"], "choice": "red"})
    assert read_log(rows, Boxes()).draws["outcome"].tolist() == [0, 0, 1]
    with pytest.raises(ValueError, match="'wrong': expected a number"):
        read_log(rows.assign(right=250, wrong="(100)"), Boxes())
    rows = pd.DataFrame({"subject": 1, "value": [None, 0.4], "response": ["reject", "accept"]})
    with pytest.raises(ValueError, match="the value that was passed"):
        read_log(rows, BestChoice())
    with pytest.raises(ValueError, match="'distribution': expected a setting"):
        read_log(rows[1:].assign(n_values=5, distribution=None))
