"""Fits against slow likelihoods, and against simulated people whose parameters are known."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import fitting_oracle as oracle
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import meu
from meu.behavior import Beads, Gambles, Log, NormalOptions, compare, fit, simulate
from meu.behavior.parameters import Values
from meu.behavior.plans import Plan
from meu.behavior.steps import solved

UTILITIES = [
    meu.QuadraticLoss(),
    meu.AbsoluteLoss(),
    meu.LogScore(),
    meu.Window(0.2),
    meu.TakeOrLeave(4, 0, 3),
]
PAIR = Gambles([[4, 0], [3]])
COSTS = np.geomspace(0.002, 0.2, 21)
PERSON = {"cost_share": COSTS[8], "noise": 0.4, "baseline": -2.0}


@pytest.fixture(scope="module")
def people():
    tasks = [PAIR, Gambles([[-3], [-32, 0]])]
    return oracle.stopping_people(tasks, "sequential", [PERSON] * 4, 40, np.random.default_rng(0))


@pytest.mark.parametrize("utility", UTILITIES, ids=repr)
@pytest.mark.parametrize("prior", [meu.Beta(1, 1), meu.Beta(2.5, 4)], ids=repr)
def test_a_plan_is_the_best_fixed_size(prior, utility):
    costs, plan = np.geomspace(1.1e-3, 0.3, 25), Plan(prior, utility)
    best = [meu.FixedSampleSolver().solve(meu.Problem(prior, utility, c)).n for c in costs]
    assert plan.sizes(costs).tolist() == best
    assert abs(plan.sizes(costs, 2) - 2 * np.array(best)).max() <= 1


@pytest.mark.parametrize("utility", UTILITIES, ids=repr)
@pytest.mark.parametrize("options", [1, 2, 3])
@pytest.mark.parametrize("least", [0, 1])
def test_planned_chances_sum_to_one(utility, options, least):
    class Capped(Gambles):
        horizon = 40

    log = oracle.size_log(np.arange(least, 41), np.arange(least, 41))
    log = Log(log.trials.assign(task=0), None, [Capped([[1, 0]] * options)])
    held = {"cost": 0.004, "sigma": 1.5, "lapse": 0.2}
    table = fit(log, by="subject", utility=utility, fixed=held).table
    assert np.exp(table["log_likelihood"]).sum() == pytest.approx(1, abs=1e-12)


def test_a_size_that_no_cost_explains_is_a_lapse():
    held = {"cost": 0.01, "sigma": 1, "lapse": 0.1}
    found = fit(oracle.size_log([2]), utility=meu.TakeOrLeave(4, 0, 3), options=1, fixed=held)
    assert found.log_likelihood == pytest.approx(math.log(0.1 * ((20 / 21) ** 2 - (20 / 22) ** 2)))


@settings(max_examples=5)
@given(st.lists(st.integers(1, 400), min_size=2, max_size=8), st.floats(-9, -3), st.floats(0.3, 3))
def test_planned_likelihood_is_the_oracles_and_below_the_maximum(sizes, log_cost, sigma):
    log, held = oracle.size_log(sizes), {"cost": math.exp(log_cost), "sigma": sigma, "lapse": 0.03}
    expected = oracle.planned_log_likelihood(sizes, **held)
    assert fit(log, fixed=held).log_likelihood == pytest.approx(expected)
    assert fit(log).log_likelihood >= expected - 1e-5


def test_interval_evidence_and_prediction_are_those_of_a_fine_grid():
    sizes = [3, 5, 8, 9, 14, 14, 21, 30, 31, 60]
    found = fit(oracle.size_log(sizes), "lognormal")
    scores = np.linspace(-4, 4, 801)
    size = np.exp(math.log(10) * (1 + scores / 1.959964))[:, None]
    spread = np.exp(math.log(0.2) / 2 + math.log(20) / 2 * scores / 1.959964)

    def chance(n):
        return np.diff(stats.lognorm.cdf([[[n - 0.5]], [[n + 0.5]]], spread, 0, size), axis=0)[0]

    prior = stats.norm.pdf(scores) / 100
    joint = np.prod([chance(n) for n in sizes], axis=0) * np.outer(prior, prior)
    assert found.evidence_error < 0.05
    assert found.log_evidence == pytest.approx(math.log(joint.sum()), abs=3 * found.evidence_error)
    mass = joint.sum(axis=1) / joint.sum()
    ends = np.interp([0.025, 0.975], mass.cumsum() - mass / 2, size[:, 0])
    assert found.table.loc[0, ["size_low", "size_high"]].tolist() == pytest.approx(ends, rel=0.03)
    expected = [math.log((chance(n) * joint).sum() / joint.sum()) for n in (2, 15, 80)]
    predicted = found.predict(oracle.size_log([2, 15, 80]))["log_likelihood"]
    assert predicted.tolist() == pytest.approx(expected, abs=0.05)


def test_the_profile_is_an_optimisers():
    sizes = [3, 5, 8, 9, 14, 14, 21, 30, 31, 60]
    found = fit(oracle.size_log(sizes), fixed={"lapse": 0.01})
    near = found.profile[found.profile["log_likelihood"] > found.log_likelihood - 4]
    assert len(near) > 12
    for cost, height in near[::4].to_numpy():
        least = optimize.minimize_scalar(
            lambda sigma, cost=cost: -oracle.planned_log_likelihood(sizes, cost, sigma, 0.01),
            bounds=(0.3, 5),
        )
        assert height == pytest.approx(-least.fun, abs=0.01)
    assert found.profile["log_likelihood"].max() == pytest.approx(found.log_likelihood)


@pytest.mark.parametrize("growth", [0.0, 1.0])
@pytest.mark.parametrize("model", ["sequential", "myopic"])
@pytest.mark.parametrize(
    "tasks",
    [
        [Gambles([[3], [4, 0]]), Gambles([[-40, 0], [-30]]), Gambles([[5, -5], [2, -1]])],
        [Gambles([[4, -3]]), Gambles([[-1, -2], [-3, 0]])],
        [Gambles([[1, 0], [2, 1, -1]])],
        [Beads(0.7, 10, 0, 4), Beads(0.6, 1, -3)],
        [NormalOptions([10, 11], [3, 2], 10, 2)],
    ],
    ids=["pairs", "lone", "three payoffs", "beads", "normal"],
)
def test_stopping_likelihood_is_the_oracles(tasks, model, growth):
    held = PERSON | {"cost_share": 0.02} | ({"growth": growth} if growth else {})
    log = oracle.stopping_people(tasks, model, [held], 6, np.random.default_rng(1))
    found = fit(log, model, fixed=held, cost_shares=[0.015, 0.02, 0.04])
    assert found.log_likelihood == pytest.approx(oracle.stopping_log_likelihood(log, model, **held))


def test_between_the_grids_costs_the_likelihood_is_close(people):
    held = PERSON | {"cost_share": math.sqrt(COSTS[8] * COSTS[9])}
    expected = oracle.stopping_log_likelihood(people, "sequential", **held)
    found = fit(people, "sequential", fixed=held, cost_shares=COSTS)
    assert abs(found.log_likelihood - expected) < found.approximation.error < 5
    finer = fit(people, "sequential", fixed=held, cost_shares=np.geomspace(*COSTS[8:10], 8))
    assert finer.log_likelihood == pytest.approx(expected, abs=0.1)


def test_interpolation_keeps_the_corner_where_a_gain_reaches_its_floor():
    knots = np.geomspace(0.001, 0.01, 21)

    def gain(cost):
        return np.maximum(30 * (0.004 - cost), 0)

    gains = solved.Gains({"cost": knots}, gain(knots)[None, None], np.zeros(1, np.int64))
    costs = np.geomspace(0.003, 0.005, 200)
    found = solved.gain_table(gains, False)(Values({"cost": costs[None, None]}, gains.entry))
    assert found.ravel() == pytest.approx(gain(costs), abs=1e-12)


def test_like_problems_are_solved_once():
    tasks = [PAIR, Gambles([[-30], [-40, 0]]), Gambles([[4, 0], [3]], [[0.8, 0.2], [1]])]
    assert len({task.in_shares()[0] for task in tasks}) == 1


def test_costs_too_low_to_solve_leave_the_default_grid(people, monkeypatch):
    solve = solved._net_gains

    def limited(form, study, share, *others):
        too_deep = meu.ProblemTooLarge("too deep")
        return too_deep if share < 0.0095 else solve(form, study, share, *others)

    monkeypatch.setattr(solved, "_net_gains", limited)
    found = fit(people, "sequential")
    same = fit(people, "sequential", cost_shares=np.geomspace(0.01, 1, 41))
    assert found.profile.to_numpy() == pytest.approx(same.profile.to_numpy(), nan_ok=True, rel=1e-3)
    with pytest.raises(meu.ProblemTooLarge, match="higher cost_shares"):
        fit(people, "sequential", cost_shares=COSTS)


def test_planned_costs_are_recovered():
    rng = np.random.default_rng(0)
    true = np.exp(rng.uniform(math.log(2e-4), math.log(1e-2), 200))
    table = fit(oracle.planned_people(true, 30, 0.7, 0.02, rng), by="subject").table
    assert np.corrcoef(np.log(true), np.log(table["cost"]))[0, 1] > 0.9
    assert 0.92 <= ((table["cost_low"] < true) & (true < table["cost_high"])).mean() <= 0.98


def test_sequential_costs_are_recovered():
    rng = np.random.default_rng(0)
    true = np.exp(rng.uniform(math.log(2e-3), math.log(4e-2), 40)).repeat(10)
    everyone = [{"cost_share": cost, "noise": 0.3, "baseline": -3} for cost in true]
    log = oracle.stopping_people([PAIR], "sequential", everyone, 30, rng)
    table = fit(log, "sequential", "subject", cost_shares=np.geomspace(5e-4, 0.25, 28)).table
    true *= PAIR.spread
    assert np.log(table["cost"]).corr(pd.Series(np.log(true))) > 0.9
    assert table["identified"].mean() > 0.9
    assert 0.02 <= ((true < table["cost_low"]) | (table["cost_high"] < true)).mean() <= 0.08


def test_growth_is_recovered():
    true = {"cost_share": 0.01, "noise": 0.3, "baseline": -1.5, "growth": 0.15}
    log = oracle.stopping_people([Beads(0.6)], "sequential", [true], 500, np.random.default_rng(0))
    row = fit(log, "sequential", escalating=True, cost_shares=COSTS).table.loc[0]
    assert all(row[f"{name}_low"] < true[name] < row[f"{name}_high"] for name in true)


def test_what_the_data_do_not_pin_down_is_no_estimate():
    table = fit(oracle.size_log([1, 1, 1, 1, 12], [0, 0, 0, 0, 1]), by="subject").table
    assert not table["identified"][0] and table["sigma"].isna().all()
    assert table["cost_low"][0] > 0.003 and table.loc[0, ["cost", "cost_high"]].isna().all()
    blind = PERSON | {"noise": 1e9}
    log = oracle.stopping_people([PAIR], "myopic", [blind], 50, np.random.default_rng(0))
    found = fit(log, "myopic")
    assert not found.table["identified"][0] and math.isnan(found.table["cost"][0])
    assert "not identified" in repr(pickle.loads(pickle.dumps(found)))


def test_forced_steps_are_not_decisions():
    log = Log(oracle.size_log([1, 3, 5, 5]).trials.assign(task=0), None, [Beads(0.7, horizon=5)])
    row = fit(log, "geometric").table.loc[0]
    assert row["decisions"] == 12 and row["stop"] == pytest.approx(2 / 12, rel=1e-3)
    assert row["log_likelihood"] == pytest.approx(2 * math.log(1 / 6) + 10 * math.log(5 / 6))
    assert fit(log, "geometric", min_size=0).table["decisions"][0] == 16


@pytest.mark.parametrize("model", ["planned", "sequential", "myopic", "geometric"])
def test_a_log_with_no_free_decision(model):
    task = Beads(0.7, horizon=1)
    log = oracle.stopping_people([task], "myopic", [PERSON], 3, np.random.default_rng(0))
    found = fit(log, model)
    assert found.log_likelihood == pytest.approx(0) and not found.table["identified"][0]


def test_compare_finds_the_true_model(people):
    table = compare(people, cost_shares=COSTS, fixed={"lapse": 0.01})
    assert table["model"][0] == "sequential" and table["decisions"].nunique() == 1
    size, fitted = table["parameters"], table["log_likelihood"]
    assert dict(zip(table["model"], size, strict=True))["planned"] == 2
    assert table["aic"].tolist() == pytest.approx((2 * size - 2 * fitted).tolist())
    assert table["bic"].tolist() == pytest.approx(
        list(size * math.log(len(people.draws)) - 2 * fitted)
    )
    assert set(compare(oracle.size_log([3, 9]))["model"]) == {"planned", "geometric"}
    with pytest.raises(ValueError, match="same trials"):
        compare([fit(people, "geometric"), fit(people.where(subject=0), "geometric")])


def test_groups():
    log = oracle.size_log([3, 9, 4, 7], [1, 1, 1, 2], study=list("abba"), cost=["x", None] * 2)
    log = Log(log.trials, None, [], ["study", "subject"])
    table = fit(log, "geometric", "subject").table
    assert table[["study", "subject", "trials"]].to_numpy().tolist() == [
        ["a", 1, 1],
        ["a", 2, 1],
        ["b", 1, 2],
    ]
    table = fit(log, "geometric", "cost").table
    assert table["cost_group"].isna().tolist() == [False, True]
    assert table["stop"].tolist() == pytest.approx([2 / 7, 2 / 16], rel=1e-3)


def test_any_workers_give_the_same_result(people, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("meu.behavior.fitting.batches._STEPS", 75)
    shares, few = [], people.where(people.trials.index % 4 == 0)

    def table(**how):
        apart = compare(few, ["sequential", "geometric"], "subject", cost_shares=COSTS[4::4], **how)
        return pd.concat([apart, fit(few, "geometric", hierarchical=True, **how).table])

    alone = table(workers=1, progress=shares.append)
    assert min(shares) < 0.5 and shares[-1] == 1
    pd.testing.assert_frame_equal(table(workers=2), alone, check_exact=True)
    with ThreadPoolExecutor(3) as threads:
        pd.testing.assert_frame_equal(table(executor=threads), alone, check_exact=True)
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        spread = table(executor=client.get_executor())
    pd.testing.assert_frame_equal(spread, alone, check_exact=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "best"}, "model must be one of"),
        ({"model": "sequential"}, "needs each draw"),
        ({"by": "age"}, "by must name columns"),
        ({"fixed": {"noise": 1}}, "fixed must name"),
        ({"fixed": {"sigma": -1}}, "sigma"),
        ({"costs": [0.1, 0.2]}, "3 or more"),
        ({"costs": [0, 0.1, 0.2]}, "costs"),
        ({"min_size": 4}, "fewer than min_size"),
        ({"level": 95}, "level"),
        ({"condition": "subject"}, "give hierarchical=True"),
        ({"hierarchical": "yes"}, "True or False"),
        ({"hierarchical": True, "shared": "noise"}, "shared must name"),
        ({"model": "geometric", "hierarchical": True, "shared": "stop"}, "no parameter is left"),
        ({"scored": "speed"}, "scored must name"),
        ({"scored": "option"}, "needs each draw"),
        ({"payoffs": "known"}, "payoffs has no effect"),
        ({"fixed": {"cost": 5}, "costs": [0.1, 0.2, 0.3]}, "within costs"),
        ({"workers": 0}, "workers"),
        ({"executor": 2}, "executor must be"),
        ({"utility": meu.TakeOrLeave(1, 0, 2)}, "worth nothing"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(oracle.size_log([3, 9]), **arguments)


def test_an_outcome_that_the_task_cannot_give(people):
    log = Log(people.trials, people.draws.assign(outcome=7.0), people.tasks)
    with pytest.raises(ValueError, match="the outcome 7 from option"):
        fit(log, "myopic")


@pytest.mark.parametrize("model", ["planned", "geometric"])
def test_with_many_trials_an_interval_is_the_profiles(model):
    found = fit(simulate(model, people=2, trials=600, rng=0), model, "subject")
    name = found.profile.columns[1]
    for _, row in found.table.iterrows():
        own = found.profile[found.profile["subject"] == row["subject"]].set_index(name)
        fallen = row["log_likelihood"] - own["log_likelihood"]
        assert (np.diff(own.index) > 0).all() and abs(fallen[row[name]]) < 1e-9
        assert fallen.min() > -1e-5
        ends = np.interp([row[f"{name}_low"], row[f"{name}_high"]], fallen.index, fallen)
        assert ends == pytest.approx([1.92, 1.92], abs=0.5)


def test_simulating_and_fitting_assume_the_same_least_size():
    log = simulate("geometric", stop=0.5, trials=60, rng=0)
    row = fit(log, "geometric").table.loc[0]
    assert log.trials["sample_size"].min() == 1 and row["stop_low"] < 0.5 < row["stop_high"]
    log = simulate("geometric", stop=0.01, people=1, rng=0)
    assert fit(log, "geometric").table["decisions"][0] == len(log.draws)
    stated = simulate("geometric", stop=0.01, people=1, rng=0, min_size=1)
    assert log.trials.equals(stated.trials)
