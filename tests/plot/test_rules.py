import numpy as np
import pytest
from pictures import cells, dots, labels, line

import meu
from meu import plot

PROBLEM = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(4, 0, 3), 0.001)
NORMAL = meu.Problem(meu.Normal(0, 1, 3), meu.MeanPayoff(0.2), 0.01)
URNS = meu.Finite([0.5, 0.5], [[0.7, 0.3], [0.4, 0.6]])
WALK = meu.StoppingProblem(0, lambda n, s: [(0.5, s + 1), (0.5, s - 1)], lambda n, s: s / (n + 1))
COIN = meu.Option(meu.Beta(1, 1), 1, 0)


def action(policy, *state):
    return f"stop: {policy.decision(*state)}" if policy.should_stop(*state) else "draw again"


@pytest.mark.parametrize("solver", [meu.SequentialSolver(), meu.MyopicSolver(2, horizon=12)])
@pytest.mark.parametrize(
    "problem",
    [
        PROBLEM,
        meu.Problem(meu.Grid([0.2, 0.5, 0.8]), meu.TakeOrLeave(1, -1), 0.01),
        meu.Problem(URNS, meu.UtilityMatrix(np.eye(2), ["x", "y"]), 0.01),
        meu.Problem(meu.Dirichlet([4, 0], [1, 2]), meu.MeanPayoff(2), 0.005),
        meu.Problem(meu.Dirichlet([0, 4]), meu.MeanPayoff(3), 0.005),
    ],
)
def test_every_cell_is_the_rules_action(problem, solver, ax):
    policy = solver.solve(problem)
    shown = cells(plot.policy_map(policy, ax, up_to=12))
    assert shown == {(n, k): action(policy, k, n - k) for n in range(13) for k in range(n + 1)}


def test_impossible_counts_are_blank(ax):
    problem = meu.Problem(meu.Grid([0, 1]), meu.QuadraticLoss(), 0.01)
    shown = cells(plot.policy_map(meu.SequentialSolver().solve(problem), ax, up_to=2))
    assert shown == {(0, 0): "draw again"} | dict.fromkeys([(1, 0), (1, 1), (2, 0), (2, 2)], "stop")


def test_a_path_is_drawn_whole(ax):
    plot.policy_map(meu.SequentialSolver().solve(PROBLEM), ax, path=iter([1, 0] * 100))
    assert line(ax, "observed")[1].tolist() == [(n + 1) // 2 for n in range(201)]


def test_a_thin_band_stays_visible_in_a_large_table(ax):
    policy = meu.SequentialSolver().solve(
        meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(4, 0, 3), 1e-6)
    )
    shown = cells(plot.policy_map(policy, ax, up_to=60_000))
    drawing = [(n, k) for (n, k), name in shown.items() if name == "draw again"]
    assert len({n for n, _ in drawing}) == 301
    assert all(abs(k - 0.75 * n) < 300 for n, k in drawing)


def test_a_saved_rule_without_its_function(ax, tmp_path):
    utility = meu.CustomUtility(lambda act, rate: -abs(act - rate), [0.2, 0.8])
    policy = meu.SequentialSolver().solve(meu.Problem(meu.Grid([0.2, 0.8]), utility, 0.01))
    policy.save(tmp_path / "rule.meu")
    shown = cells(plot.policy_map(meu.load(tmp_path / "rule.meu"), ax))
    assert all(name == action(policy, int(k), int(n - k)) for (n, k), name in shown.items())


def test_normal(ax):
    policy = meu.SequentialSolver().solve(NORMAL)
    shown = cells(plot.policy_map(policy, ax, path=[1, 2, -3], up_to=8))
    assert all(name == action(policy, int(n), mean) for (n, mean), name in shown.items())
    assert len(set(shown.values())) == 3
    assert np.array(line(ax, "observed")).tolist() == [[1, 2, 3], [1, 1.5, 0]]


def test_a_normal_estimate_stops_at_one_size(ax):
    policy = meu.SequentialSolver().solve(
        meu.Problem(meu.Normal(0, 1, 1), meu.QuadraticLoss(), 0.01)
    )
    shown = cells(plot.policy_map(policy, ax))
    assert min(n for (n, _), name in shown.items() if name == "stop") == policy.expected_samples


def test_numeric_states(ax):
    policy = meu.SequentialSolver(6).solve(WALK)
    states = [(n, s) for n in range(7) for s in range(-n, n + 1, 2)]
    wanted = {x: "stop" if policy.should_stop(x) else "draw again" for x in states}
    assert dots(plot.policy_map(policy, ax, path=[-1, 0])) == wanted
    assert line(ax, "observed")[1].tolist() == [0, -1, 0]


@pytest.mark.parametrize("last", [None, 1])
@pytest.mark.parametrize(
    "solver",
    [
        meu.SequentialSolver(),
        meu.SequentialSolver(7),
        meu.MyopicSolver(),
        meu.MyopicSolver(batch=True),
    ],
)
@pytest.mark.parametrize("sure", [[], [meu.Option.sure(0.4)]])
def test_a_slice_is_the_rules_first_action(solver, last, sure, ax):
    policy = solver.solve(meu.Choice([COIN, COIN, *sure], 0.01, switch_cost=0.002))
    assert cells(plot.choice_slice(policy, ax, draws=(4, 3), last=last)) == {
        (i, j): policy.best_actions((i, 4 - i), (j, 3 - j), last=last)[0]
        for i in range(5)
        for j in range(4)
    }


def test_a_slice_of_normal_options(ax):
    policy = meu.SequentialSolver(8).solve(meu.Choice([meu.Option(meu.Normal(0, 1, 2))] * 2, 0.02))
    shown = cells(plot.choice_slice(policy, ax, draws=(3, 1)))
    assert set(shown.values()) == {"choose 0", "choose 1", "draw 1"}
    for (x, y), name in list(shown.items())[::37]:
        assert name in policy.best_actions((3, x), (1, y))


def test_sets_and_witness(ax):
    report = meu.check_monotone(PROBLEM, 12)
    shown = cells(plot.stopping_sets(report, ax))
    inside = {(n, k) for n in range(13) for k, _ in report.stopping_set(n)}
    assert {at for at, name in shown.items() if name.startswith("Aₙ")} == inside
    start, end = zip(*line(ax, "witness"), strict=True)
    assert start in inside and end in shown and end not in inside


def test_normal_sets(ax):
    shown = cells(plot.stopping_sets(meu.check_monotone(NORMAL, 6), ax))
    rule = meu.MyopicSolver().solve(NORMAL)
    assert all(x.startswith("Aₙ") == rule.should_stop(int(n), y) for (n, y), x in shown.items())


def test_sets_of_a_stopping_problem(ax):
    shown = dots(plot.stopping_sets(meu.check_monotone(WALK, 6), ax))
    assert len(shown) == 28
    assert all(name.startswith("Aₙ") == (state >= 0) for (_, state), name in shown.items())


def test_sets_of_three_outcomes_are_shares(ax):
    report = meu.check_monotone(meu.Problem(meu.Dirichlet([0, 1, 4]), meu.MeanPayoff(2), 0.01), 5)
    shares = [len(report.stopping_set(n)) / ((n + 1) * (n + 2) / 2) for n in range(6)]
    assert line(plot.stopping_sets(report, ax), "in A")[1].tolist() == shares


def test_names_stay_text(ax):
    names = ["_a", r"$\oops^$"]
    belief = meu.Finite([0.5, 0.5], URNS.likelihood, outcomes=names[::-1])
    solver, (first, second, third) = meu.SequentialSolver(6), ax.figure.subplots(3)
    plot.policy_map(
        solver.solve(meu.Problem(belief, meu.UtilityMatrix(np.eye(2), names), 0.01)), first
    )
    options = [meu.Option(meu.Beta(1, 1), 1, 0, name=name) for name in names]
    plot.choice_slice(solver.solve(meu.Choice(options, 0.01)), second)
    chain = meu.StoppingProblem("_a", lambda n, s: [(0.5, x) for x in names], lambda n, s: len(s))
    plot.policy_map(solver.solve(chain), third)
    ax.figure.draw_without_rendering()  # as mathtext, the second name would raise
    assert labels(first)[1:] == [f"stop: {name}" for name in names]
    assert second.get_ylabel().endswith(names[1])
    assert [label.get_text() for label in third.get_yticklabels()] == names


@pytest.mark.parametrize(
    "solver",
    [
        meu.SequentialSolver(12, looks=3),
        meu.SequentialSolver(looks=[2, 7, 12]),
        meu.MyopicSolver(batch=True),
    ],
)
@pytest.mark.parametrize(
    "problem",
    [
        PROBLEM.with_changes(population=40),
        meu.Problem(URNS, meu.UtilityMatrix(np.eye(2), ["x", "y"]), 0.01),
    ],
)
def test_the_general_engines_rules(problem, solver, ax):
    policy = solver.solve(problem)
    shown = cells(plot.policy_map(policy, ax, up_to=12))
    assert shown == {(n, k): action(policy, k, n - k) for n in range(13) for k in range(n + 1)}


def test_sets_of_a_choice_are_shares(ax):
    report = meu.check_monotone(meu.Choice([COIN, COIN], 0.05), 2)
    shares = [len(report.stopping_set(n)) / size for n, size in enumerate([1, 4, 10])]
    assert line(plot.stopping_sets(report, ax), "in A")[1].tolist() == shares
