"""Each change that a refusal advises is enough to get the problem solved."""

import pickle
import re
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scaled_cases import FAMILIES
from scipy import stats

import meu
from meu import Beta, Choice, Option
from meu.solvers import advice

SOLVERS = [meu.FixedSampleSolver, meu.SequentialSolver, meu.MyopicSolver]
_ADVICE = r"(horizon|cost|lookahead|cover|runs|max_memory) (?:of|to) at \w+ (\d(?:[\d.e+-]|,\d)*)"


def advised(refusal):
    found = {name: float(x.replace(",", "")) for name, x in re.findall(_ADVICE, str(refusal))}
    return {name: x if name in ("cost", "max_memory") else int(x) for name, x in found.items()}


def follow(solver, build, cost, **given):
    """Solve with each advised change in turn, and give the changes. None if not refused."""
    try:
        solver(**given).solve(build(cost))
    except meu.ProblemTooLarge as refusal:
        changes = advised(refusal)
    else:
        return None
    if not changes:  # right only where not even one draw fits
        with pytest.raises(meu.ProblemTooLarge, match="max_memory"):
            solver(**given | {"horizon": 1}).solve(build(cost))
    for name, value in changes.items():
        changed = {"cost": cost, **given, name: value}
        problem = build(changed.pop("cost"))
        solver(**changed).solve(problem)
    return changes


@pytest.mark.parametrize("family", sorted(FAMILIES.keys() - {"sure"}))
@settings(max_examples=4, derandomize=True, deadline=None)
@given(
    solver=st.sampled_from(SOLVERS[1:2] + SOLVERS),
    shape=st.sampled_from([1, 0.5, 7]),
    cost=st.sampled_from([1e-8, 1e-6, 1e-4]),
    horizon=st.sampled_from([None, 3000]),
    max_memory=st.sampled_from([3e4, 2e3, 2e5]),
)
def test_advice_works_when_followed(family, solver, shape, cost, horizon, max_memory):
    given = {"horizon": horizon, "max_memory": max_memory}
    if solver is meu.MyopicSolver:
        given |= {"lookahead": 3, "runs": 200}
    with mock.patch.object(advice, "_SECONDS", 0.03):
        follow(solver, lambda cost: FAMILIES[family](shape, cost), cost, **given)


def test_two_rare_and_large_prizes():
    options = [Option(Beta(30, 970), 1e6)] * 2
    changes = follow(meu.SequentialSolver, lambda cost: Choice(options, cost), 1, max_memory=2e7)
    assert changes.keys() >= {"horizon", "cost"}


def test_looks_are_advised_for_an_ab_test():
    problem = Choice([Option(Beta(30, 970), 1e6)] * 2, 0.03)
    with pytest.raises(meu.ProblemTooLarge, match=r"looks=\d") as refusal:
        meu.SequentialSolver().solve(problem)
    looks = int(re.search(r"looks=(\d+)", str(refusal.value))[1])
    assert meu.SequentialSolver(40 * looks, looks=looks).solve(problem).enbs > 2000


def test_fixed_sizes_for_seven_unlike_options():
    options = [Option(Beta(1 + i / 9, 2 - i / 19)) for i in range(7)]
    changes = follow(meu.FixedSampleSolver, lambda cost: Choice(options, cost), 1e-4)
    assert changes.keys() >= {"horizon", "cost"}

    solver = meu.FixedSampleSolver(max_memory=1e6)
    with pytest.raises(meu.ProblemTooLarge) as refusal:
        solver.solve_choice_costs(options, [1e-4, 1e-3])
    assert "cost" not in advised(refusal.value)
    capped = meu.FixedSampleSolver(advised(refusal.value)["horizon"], max_memory=1e6)
    capped.solve_choice_costs(options, [1e-4, 1e-3])


@pytest.mark.parametrize(
    ("name", "family", "given"),
    [
        ("cover", "take or leave", {"cover": 10**7}),
        ("lookahead", "pair", {"lookahead": 500}),
        ("runs", "wide", {"runs": 10**6, "lookahead": 2, "max_memory": 2e4}),
        ("max_memory", "take or leave", {"max_memory": 10, "horizon": 50}),
    ],
)
def test_the_setting_at_fault_is_named(name, family, given):
    given = {"max_memory": 1e6} | given
    assert name in follow(meu.MyopicSolver, lambda cost: FAMILIES[family](1, cost), 1e-3, **given)


def test_a_hypothesis_test():
    def build(cost):
        h0, h1 = stats.norm(0), stats.norm(1)
        return meu.HypothesisTest(h0, h1, type1_loss=1, type2_loss=1, cost=cost)

    assert follow(meu.SequentialSolver, build, 0.01, horizon=10**6, max_memory=1e6)


def test_a_process_whose_states_double():
    def build(cost):
        return meu.StoppingProblem(
            0, lambda n, s: [(0.5, 2 * s), (0.5, 2 * s + 1)], lambda n, s: s % 3 - cost * n
        )

    assert "horizon" in follow(meu.SequentialSolver, build, 0.01, horizon=60, max_memory=1e6)


def test_what_was_not_tried_is_only_suggested():
    five = Choice([Option(Beta(1, 1))] * 5, 0.001)
    with pytest.raises(meu.ProblemTooLarge, match=r"; it may help to use MyopicSolver") as refusal:
        meu.SequentialSolver(100, max_memory=1e9).solve(five)
    assert str(refusal.value).count("horizon") == 1


def test_a_refusal_after_the_solve_can_be_pickled():
    problem = meu.Problem(Beta(1, 1), meu.AbsoluteLoss(), 0.01)
    design = meu.FixedSampleSolver(max_memory=1e5).solve(problem)
    with pytest.raises(meu.ProblemTooLarge) as refusal:
        design.near_optimal(1e6)
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


def test_trials_keep_to_max_memory():
    allowed = []

    def refuse(problem, settings, report):
        allowed.append(settings.max_memory)
        raise meu.ProblemTooLarge("it needs more; raise max_memory")

    with pytest.raises(meu.ProblemTooLarge, match=r"^it needs more; it may help to raise max_m"):
        meu.SequentialSolver(max_memory=1e4)._run(refuse, FAMILIES["pair"](1, 1e-3))
    assert len(allowed) > 1 and set(allowed) == {1e4}
