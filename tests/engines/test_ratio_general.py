"""Tests that go through the general engine, and the members that they share with the others."""

import functools
import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import meu
from meu.engines.ratio.cut_offs import CutOffRule
from meu.engines.ratio.members import MEASURES
from meu.ratios.walk import CutOffs
from meu.settings import Settings

LOSSES, PRIOR = (60, 80), 0.45
TABLES = {
    "coins": ([0.7, 0.3], [0.4, 0.6]),
    "three outcomes": ([0.5, 0.3, 0.2], [0.2, 0.35, 0.45]),
    "decisive draws": ([0.1, 0.6, 0.3, 0.0], [0.0, 0.3, 0.6, 0.1]),
}
COINS, NORMALS = (stats.bernoulli(0.3), stats.bernoulli(0.6)), (stats.norm(), stats.norm(1))


def problem(h0, h1, cost=1, **terms):
    losses = {"type1_loss": LOSSES[0], "type2_loss": LOSSES[1]}
    return meu.HypothesisTest(h0, h1, PRIOR, **losses, cost=cost, **terms)


def by_recursion(tables, costs, looks, setup, fee):
    """The risk and MEASURES of the best test, over the counts of each outcome."""

    @functools.cache
    def best(counts):
        n = sum(counts)
        f0, f1 = (math.prod(map(pow, table, counts)) for table in tables)
        h0, h1 = PRIOR * f0, (1 - PRIOR) * f1
        plans = []
        if n in (0, *looks):
            plans = [(h0 * LOSSES[0], f0, 0, 0, 0), (h1 * LOSSES[1], 0, f1, 0, 0)]
        if n < looks[-1]:
            paid = costs[n] + fee * bool(plans) + setup * (n == 0)
            later = [best(tuple(counts + step)) for step in np.eye(len(counts), dtype=int)]
            plans.append(np.sum([((h0 + h1) * paid, 0, 0, f0, f1), *later], axis=0))
        return min(plans, key=lambda plan: plan[0])

    return best((0,) * len(tables[0]))


@pytest.mark.parametrize("name", TABLES)
@settings(max_examples=6, deadline=None, derandomize=True)
@given(
    looks=st.sets(st.integers(1, 7), min_size=1).map(sorted),
    increase=st.sampled_from([0, 0.31]),
    setup=st.sampled_from([0, 1.7]),
    fee=st.sampled_from([0, 0.9]),
)
def test_against_a_recursion(name, looks, increase, setup, fee):
    h0, h1 = (stats.rv_discrete(values=(range(len(x)), x)) for x in TABLES[name])
    costs = 0.53 + increase * np.arange(7)
    asked = problem(h0, h1, costs, setup_cost=setup, look_cost=fee)
    test = meu.SequentialSolver(looks=looks).solve(asked)
    found = [getattr(test, key) for key in ("risk", *MEASURES)]
    assert found == pytest.approx(by_recursion(TABLES[name], costs, looks, setup, fee), abs=1e-9)
    assert test.approximation is None and not test.errors


@pytest.mark.parametrize("pair", [COINS, (stats.poisson(3), stats.poisson(5))])
def test_a_look_after_every_draw_is_the_tuned_test(pair):
    tuned = meu.SPRTSolver().solve(problem(*pair))
    general = meu.SequentialSolver(looks=1).solve(problem(*pair))
    for key in ("risk", "lower", "upper", "lower_ratio", "power", *MEASURES):
        assert getattr(general, key) == pytest.approx(getattr(tuned, key), abs=1e-7)
    assert general.boundaries() == pytest.approx(tuned.boundaries())
    truth = stats.bernoulli(0.5) if pair is COINS else stats.poisson(4)
    expected = tuned.operating_characteristic(truth)[:3]
    assert general.operating_characteristic(truth)[:3] == pytest.approx(expected)


def test_one_look_at_normal_draws():
    test = meu.SequentialSolver(looks=[6], tol=1e-4).solve(problem(*NORMALS))
    cut = 3 + math.log(PRIOR * LOSSES[0] / (1 - PRIOR) / LOSSES[1])  # on the total
    type1, type2 = stats.norm.sf(cut / 6**0.5), stats.norm.cdf((cut - 6) / 6**0.5)
    risk = 6 + PRIOR * LOSSES[0] * type1 + (1 - PRIOR) * LOSSES[1] * type2
    for key, right in {"risk": risk, "type1_error": type1, "type2_error": type2}.items():
        assert abs(getattr(test, key) - right) <= test.errors[key] < 0.01 * right


def test_a_listed_cost_with_normal_draws_is_the_capped_test():
    tuned = meu.SPRTSolver(4).solve(problem(*NORMALS))
    general = meu.SPRTSolver().solve(problem(*NORMALS, [1] * 4))
    assert general.boundaries() == pytest.approx(tuned.boundaries(), abs=2e-4)
    for key in ("risk", "lower", "upper", *MEASURES):
        assert getattr(general, key) == pytest.approx(getattr(tuned, key), rel=1e-3)


@pytest.mark.parametrize(
    ("solver", "terms"),
    [
        (meu.MyopicSolver(2), {}),
        (meu.MyopicSolver(batch=True, horizon=8), {}),
        (meu.SPRTSolver(), {"cost": meu.LinearCost(0.5, 0.4)}),
        (meu.SPRTSolver(), {"cost": 2, "setup_cost": 3}),
        (meu.SequentialSolver(looks=3), {"cost": 0, "look_cost": 4}),
    ],
)
def test_episodes_boundaries_files_and_exports_agree(solver, terms, tmp_path):
    test = solver.solve(problem(*COINS, **terms))
    test.save(tmp_path / "test.meu")
    for copy in meu.load(tmp_path / "test.meu"), pickle.loads(pickle.dumps(test)):
        assert (copy.problem, repr(copy)) == (test.problem, repr(test))
    test.export(tmp_path / "test.json")
    rows, cuts = json.loads((tmp_path / "test.json").read_text())["rows"], test.boundaries()
    for draws in np.random.default_rng(0).integers(0, 2, (6, 7)).tolist():
        run = test.start()
        for n, draw in enumerate(draws, 1):
            run.observe(draw)
            assert run.posterior == pytest.approx(test.posterior(draws[:n]))
            row, (lower, upper) = rows[min(n, len(rows) - 1)], cuts[min(n, len(cuts) - 1)]
            assert run.should_stop() != (lower < run.posterior < upper)
            assert run.should_stop() != (row["lower"] < run.posterior < row["upper"])
            assert run.decision == ("H1" if run.posterior <= row["middle"] else "H0")


def test_chosen_batches_are_exported_by_state(tmp_path):
    test = meu.SequentialSolver(12, looks="best").solve(problem(*COINS, look_cost=1))
    test.export(tmp_path / "test.json")
    for row in json.loads((tmp_path / "test.json").read_text())["rows"]:
        assert row["batch"] == test.next_batch(row["posterior"], row["n"])


def test_the_error_rates_of_any_cut_offs():
    """Stop after 4 draws if none succeeds, and after 9 accept H1 from 5 successes."""
    asked, plan = problem(*COINS), Settings(None, 1e-4, 1e9, looks=(4, 9))
    process = asked.process(plan)

    def odds(n, successes):
        return process.root[1] + successes * math.log(0.5) + (n - successes) * math.log(0.7 / 0.4)

    rule = CutOffRule(process.deciding_at(odds(9, 4.5), 1e-10), plan)
    rule.cut = CutOffs(np.full(10, -np.inf), np.full(10, np.inf))
    rule.cut.upper[4] = odds(4, 0.5)
    test, first = meu.Policy(asked, rule), np.arange(1, 5)
    type1 = stats.binom.pmf(first, 4, 0.3) @ stats.binom.sf(4 - first, 5, 0.3)
    assert (test.type1_error, test.expected_samples_h0) == pytest.approx((type1, 9 - 5 * 0.7**4))


def test_walds_test_is_a_policy_with_no_values():
    test = meu.wald_sprt(*COINS, 0.05, 0.1)
    assert isinstance(test, meu.Policy)
    assert not any(hasattr(test, name) for name in ("value", "bounds", "enbs", "risk"))
    with pytest.raises(TypeError, match="no losses"):
        test.action_values(0.5)
    with pytest.raises(TypeError, match="no losses"):
        meu.MyopicSolver().solve(test.problem)
    simulated = test.outcomes("H0", runs=4000, rng=0)
    assert simulated.choices["H1"] == pytest.approx(test.type1_error, abs=0.01)
