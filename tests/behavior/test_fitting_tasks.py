"""Every kind of task can be simulated, fitted and predicted."""

import numpy as np
import pytest
from scipy import special

import meu
from meu.behavior import Bandit, BestChoice, Boxes, Task, compare, fit, recover_parameters, simulate

ARM = meu.Option(meu.Beta(1, 1), 4, 0)
COSTS = np.geomspace(0.004, 0.4, 7)


class Offer(Task):
    horizon = 12

    def problem(self, cost):
        return meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(4, -3), cost)


TASKS = {
    "subclass": Offer(),
    "estimate": Task.of(meu.Problem(meu.Beta(2, 2), meu.QuadraticLoss(), 0.001), 15),
    "normal": Task.of(meu.Problem(meu.Normal(0, 1, 2), meu.MeanPayoff(), 0.01), 10),
    "choice": Task.of(meu.Choice([meu.Option.sure(2), ARM, ARM], 0.02, switch_cost=0.03), 12),
    "boxes": Boxes(size=9, decrease=10),
    "best choice": BestChoice(6),
}


@pytest.mark.parametrize("name", TASKS)
def test_the_optimal_rule_is_the_sequential_model_without_noise(name):
    log = simulate("optimal", TASKS[name], people=30, cost_share=0.0137, min_size=1, rng=0)
    found = fit(log, "sequential", fixed={"cost_share": 0.0137, "noise": 1e-7, "baseline": 0})
    assert found.log_likelihood == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("name", TASKS)
def test_the_simulated_model_beats_a_constant_chance(name):
    true = {"cost_share": 0.005, "temperature": 0.001, "baseline": -1}
    log = simulate("softmax", TASKS[name], people=1, trials=60, rng=0, **true)
    models = ["softmax", "sequential", "collapsing", "combined", "planned", "geometric"]
    table = compare(log, models, cost_shares=COSTS, held_out=None).set_index("model")
    assert np.isfinite(table["log_evidence"]).all()
    assert table["log_evidence"]["softmax"] > table["log_evidence"]["geometric"] + 3


def test_a_bandit_is_scored_by_the_arms_pulled():
    task, held = Bandit(2, 8), {"temperature": 0.05, "stay": 0.5}
    log = simulate("softmax", task, people=2, trials=3, rng=0, **held)
    policy, expected = meu.SequentialSolver().solve(task.problem()), 0
    for _, rows in log.draws.groupby("trial"):
        counts, last = np.zeros((2, 2), int), -1
        for arm, outcome in rows[["option", "outcome"]].to_numpy(int):
            values = np.array(list(policy.action_values(counts.tolist()).values())[-2:])
            expected += special.log_softmax(values / 0.05 + 0.5 * (np.arange(2) == last))[arm]
            counts[arm, 1 - outcome], last = counts[arm, 1 - outcome] + 1, arm
    found = fit(log, "softmax", fixed=held)
    assert found.scored == ("option",) and found.log_likelihood == pytest.approx(expected)
    with pytest.raises(ValueError, match="cost has no effect"):
        fit(log, "softmax", fixed={"cost": 0.1})
    table = recover_parameters("softmax", task, people=12, trials=8, hierarchical=True, rng=0)
    assert set(table["parameter"]) == set(held) and table["covered"].mean() > 0.8


def test_options_are_valued_where_they_stand_among_the_choices():
    log = simulate(
        "geometric", TASKS["choice"], people=1, trials=200, scored="option", greed=6, rng=0
    )
    row = fit(log, "geometric", scored="option", level=0.999).table.loc[0]
    assert 3 < row["greed_low"] < 6 < row["greed_high"] < 9


def test_recency_needs_choices_to_weigh():
    with pytest.raises(ValueError, match="two or more choices"):
        fit(simulate("geometric", BestChoice(6), rng=0), "recency")
