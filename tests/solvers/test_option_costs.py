"""A cost for each option, with every solver and every kind of option."""

import itertools
import json
import pickle
import random
import struct

import dirichlet_oracle
import normal_oracle
import numpy as np
import pytest
from choice_oracle import ChoiceOracle, priced_choices
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

import meu
from meu import Beta, Choice, Dirichlet, Grid, Normal, Option
from meu import FixedSampleSolver as Fixed
from meu import MyopicSolver as Myopic
from meu import SequentialSolver as Sequential
from meu.engines.choice import sweeps

FLAT = Beta(1, 1)
URNS = Dirichlet([0, 1, 3], [1, 0.5, 1]), Dirichlet([0, 1.5, 2.5])
NORMALS = (0.2, 1, 2), (0, 0.8, 1)


def priced(beliefs, costs, switch_cost=0):
    options = [Option(x, cost=cost) for x, cost in zip(beliefs, costs, strict=True)]
    return Choice(options, switch_cost=switch_cost)


@settings(max_examples=120, deadline=None)
@given(priced_choices(1, 3), st.integers(0, 5), st.sampled_from([np.inf, np.inf, 1, 2, None]))
def test_rules_against_the_recursion(problem, horizon, lookahead):
    oracle, rng = ChoiceOracle(problem, horizon), random.Random(1)
    solver = Sequential(horizon)
    if lookahead != np.inf:
        solver = Myopic(lookahead or 1, horizon, batch=not lookahead)
    policy, state, last = solver.solve(problem), oracle.start, None
    assert policy.value == pytest.approx(oracle.earned(state, None, lookahead), abs=1e-12)
    for _ in range(horizon):
        assert policy.next_option(*state, last=last) == oracle.next_option(state, last, lookahead)
        draws = list(policy.action_values(*state, last=last).values())[len(state) :]
        wanted = list(oracle.draws(state, last, lookahead).values())
        assert draws == pytest.approx(wanted, abs=1e-12)
        last = rng.choice(oracle.drawable)
        state = rng.choice(list(oracle.after(state, last)))[1]


@settings(max_examples=40, deadline=None)
@given(priced_choices(1, 3), st.integers(0, 6))
def test_fixed_sizes_against_every_tuple(problem, horizon):
    oracle, design = ChoiceOracle(problem, horizon), Fixed(horizon).solve(problem)
    tuples = oracle.tuples()
    values = np.array([oracle.fixed(n) for n in tuples])
    assert design.curve(tuples) == pytest.approx(values, abs=1e-13)
    assert design.n == tuples[np.argmax(values >= values.max() - 1e-13)]
    near = np.sum(tuples, axis=1)[values >= values.max() - 0.01234]
    assert design.near_optimal(0.01234) == range(near.min(), near.max() + 1)


@pytest.mark.parametrize("second", [FLAT, Beta(2, 3), Grid([0.2, 0.5, 0.8])])
@pytest.mark.parametrize("costs", [(0.002, 0.006), (0.02, 0.002)])
@pytest.mark.parametrize("switch_cost", [0, 0.004])
def test_a_pair_with_no_horizon(second, costs, switch_cost):
    """The kernel for any number of options is the reference, with a far horizon."""
    problem = priced([FLAT, second], costs, switch_cost)
    policy = Sequential().solve(problem)
    states = np.array([[[0, 0], [0, 0]], [[3, 2], [1, 1]], [[0, 1], [4, 6]]])
    far = 110 if isinstance(second, Grid) else 70  # a Grid's steps do not shrink at a tie
    wanted = sweeps.kernel(problem).look_ahead(states, np.full(far, min(costs)))
    values = policy.batch_action_values(states)
    assert values[:, 2:] - values[:, :2].max(axis=1)[:, None] == pytest.approx(wanted, abs=1e-8)
    assert (
        policy.bounds[0] - 1e-9 <= values[0, :2].max() + wanted[0].max() <= policy.bounds[1] + 1e-12
    )


def test_like_options_are_told_apart_by_cost():
    for costs in (0.001, 0.01), (0.01, 0.001):
        problem, cheap = priced([FLAT, FLAT], costs), int(np.argmin(costs))
        outcomes, n = Sequential().solve(problem).outcomes(), Fixed().solve(problem).n
        assert outcomes.draws[cheap] > 2 * outcomes.draws[1 - cheap]
        assert n[cheap] > n[1 - cheap]


def test_the_bounds_for_three_options_hold_the_value():
    problem = priced([FLAT] * 3, [0.04, 0.02, 0.03])
    lower, upper = Sequential().solve(problem).bounds
    assert lower - 1e-9 <= Sequential(16).solve(problem).value <= upper + 1e-12


@pytest.mark.parametrize("costs", [(0.01, 0.05), (0.04, 0)])
@pytest.mark.parametrize("switch_cost", [0, 0.02])
def test_urns_against_the_recursion(costs, switch_cost):
    worth = dirichlet_oracle.best_mean([x.payoffs for x in URNS], [])
    oracle = dirichlet_oracle.Oracle([x.counts for x in URNS], worth, 0, 5, switch_cost, costs)
    problem, state = priced(URNS, costs, switch_cost), ((1, 0, 0), (1, 0, 0))
    for solver in Sequential(5), Sequential(5, cover=4):
        policy = solver.solve(problem)
        assert policy.value == pytest.approx(oracle.best(oracle.root), abs=1e-12)
        draws = list(policy.action_values(*state, last=1).values())[2:]
        assert draws == pytest.approx(oracle.draws(state, 1), abs=1e-12)
    assert Myopic(2, 5).solve(problem).value == pytest.approx(oracle.earned(oracle.root, 2))
    values = {n: oracle.fixed(n) for n in itertools.product(range(6), repeat=2) if sum(n) <= 5}
    design = Fixed(5).solve(problem)
    assert [design.value, values[design.n]] == pytest.approx([max(values.values())] * 2)


@pytest.mark.parametrize("costs", [(0.06, 0.15), (0.2, 0.05)])
def test_the_bound_for_urns_holds(costs):
    worth = dirichlet_oracle.best_mean([x.payoffs for x in URNS], [])
    oracle = dirichlet_oracle.Oracle([x.counts for x in URNS], worth, 0, 8, 0, costs)
    value = Sequential().solve(priced(URNS, costs)).value
    assert value == pytest.approx(oracle.best(oracle.root), abs=1e-9)


def test_a_cost_stays_with_its_option_when_a_new_payoff_is_seen():
    beliefs, state = [Dirichlet(unseen=1, unseen_payoffs=[0, 1, 4])] * 2, ([4], [1, 4])
    same, dearer = (
        Myopic(runs=200).solve(priced(beliefs, [0.05, x])).action_values(*state)
        for x in (0.05, 0.3)
    )
    assert dearer == pytest.approx(same | {"draw 1": same["draw 1"] - 0.25})


@pytest.mark.parametrize("lookahead", [None, 2])
@pytest.mark.parametrize(("costs", "switch_cost"), [((0.01, 0.08), 0), ((0.05, 0.02), 0.02)])
def test_normal_rules_against_the_grid(costs, switch_cost, lookahead):
    value, _, _ = normal_oracle.solve_pair(*NORMALS, [0] * 7, switch_cost, lookahead, extra=costs)
    solver = Myopic(lookahead, 7) if lookahead else Sequential(7)
    policy = solver.solve(priced([Normal(*x) for x in NORMALS], costs, switch_cost))
    assert policy.value == pytest.approx(value, abs=1e-4 if lookahead else 1e-6)


@pytest.mark.parametrize("horizon", [None, 0, 9])
@pytest.mark.parametrize("switch_cost", [0, 0.1])
@pytest.mark.parametrize("costs", [(0.002, 0.01), (0.03, 0.002), (0.002, 1), (1, 2)])
def test_normal_sizes_against_every_pair(costs, switch_cost, horizon):
    sizes = np.indices((250, 250)).reshape(2, -1).T[1:]
    sizes = sizes[sizes.sum(axis=1) <= (500 if horizon is None else horizon)]
    _, sd, noise = np.transpose(NORMALS)
    spread = np.sqrt((sd**4 * sizes / (sd**2 * sizes + noise**2)).sum(axis=1))
    values = 0.2 * norm.cdf(0.2 / spread) + spread * norm.pdf(0.2 / spread)
    values = np.append(0.2, values - sizes @ costs - switch_cost * sizes.all(axis=1))
    sizes = np.vstack(([0, 0], sizes))
    design = Fixed(horizon).solve(priced([Normal(*x) for x in NORMALS], costs, switch_cost))
    assert design.n == tuple(sizes[values.argmax()])
    assert design.value == pytest.approx(values.max(), abs=1e-13)
    near = sizes[values >= values.max() - 0.0123].sum(axis=1)
    assert design.near_optimal(0.0123) == range(near.min(), near.max() + 1)


KINDS = [FLAT, Grid([0.2, 0.7]), URNS[0], Normal(0, 1, 1)]


@pytest.mark.parametrize("belief", KINDS)
@pytest.mark.parametrize("rival", [None, Option.sure(0.5)])
@pytest.mark.parametrize("solver", [Fixed(6), Myopic(2, 6), Sequential(6)])
def test_equal_costs_are_one_cost(belief, rival, solver):
    own, plain = Option(belief, cost=0.02), Option(belief)
    wanted = solver.solve(Choice([plain, rival or plain], 0.02)).value
    assert solver.solve(Choice([own, rival or own])).value == wanted


def version_of(path):
    return struct.unpack("<Q", path.read_bytes()[8:16])[0]


@pytest.mark.parametrize("beliefs", [*([x, x] for x in KINDS), [FLAT] * 3])
@pytest.mark.parametrize("solver", [Myopic(2, 5), Sequential(5)])
def test_saving_episodes_and_printing(beliefs, solver, tmp_path):
    problem = priced(beliefs, [0.05, 0.01, 0.03][: len(beliefs)], 0.001)
    policy = solver.solve(problem)
    policy.save(tmp_path / "rule.meu")
    assert version_of(tmp_path / "rule.meu") == 2
    start = [(0, 0, 0) if x is URNS[0] else (0, 0) for x in beliefs]
    for copy in meu.load(tmp_path / "rule.meu"), pickle.loads(pickle.dumps(policy)):
        assert (copy.problem, copy.value) == (problem, policy.value)
        assert copy.action_values(*start) == policy.action_values(*start)
        assert copy.start().next_option == policy.next_option(*start) == 1
        assert "cost=0.05" in str(copy)


def test_an_export_follows_the_costs(tmp_path):
    problem = priced([FLAT, FLAT], [0.05, 0.01])
    oracle = ChoiceOracle(problem, 4)
    Sequential(4).solve(problem).export(tmp_path / "rule.json")
    rows = json.loads((tmp_path / "rule.json").read_text())["rows"]
    assert rows[0]["next"] == 1
    for row in rows:
        state = tuple((row[f"count_{i}_0"], row[f"count_{i}_1"]) for i in (0, 1))
        assert row["next"] == oracle.next_option(state, row["last"])


@pytest.mark.parametrize("cost", [meu.CostByDraw([0.01, 0.05]), lambda n: 0.04 * n - 0.03])
def test_a_list_by_draw_is_still_saved_in_format_1(cost, tmp_path):
    policy = Sequential(2).solve(Choice([Option(FLAT)] * 2, cost))
    policy.save(tmp_path / "rule.meu")
    loaded = meu.load(tmp_path / "rule.meu")
    assert version_of(tmp_path / "rule.meu") == 1
    assert loaded.problem.cost.costs == pytest.approx([0.01, 0.05])
    assert (loaded.horizon, loaded.value) == (2, pytest.approx(7 / 12 - 0.01))


OWN, PLAIN = Option(FLAT, cost=0.1), Option(FLAT)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Choice([PLAIN] * 2, [0.1, 0.5]), r"Option\(\.\.\., cost=.*CostByDraw\(\[0.1, 0.5"),
        (lambda: Choice([PLAIN] * 3, np.ones(3)), "ambiguous"),
        (lambda: Choice([PLAIN, PLAIN, Option.sure(1)], (0.1, 0.5)), "ambiguous"),
        (lambda: Choice([PLAIN] * 2, {0: 0.1, 1: 0.5}), "no labels"),
        (lambda: Choice([OWN, PLAIN]), r"these have none: \[1\]"),
        (lambda: Choice([OWN, OWN], 0.2), "apply to no draw"),
        (lambda: Choice([OWN, PLAIN], meu.LinearCost(0.1, 0.1)), "one number"),
        (lambda: Option(FLAT, cost=-1), "option's cost"),
        (lambda: Fixed().solve_choice_costs([OWN, PLAIN], [0.1]), "no cost of their own"),
    ],
)
def test_refusals(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()
