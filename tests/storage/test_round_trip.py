import json
import os
import pickle
from pathlib import Path

import pytest
from saved_cases import CASES, answers, leaves
from scipy import stats
from study_cases import STUDIES

import meu

KEPT = Path(__file__).parent / "format1"


def near(expected, gap):
    return [pytest.approx(x, abs=gap) if isinstance(x, float) else x for x in leaves(expected)]


def reloaded(policy, tmp_path):
    policy.save(tmp_path / "policy.meu")
    return meu.load(tmp_path / "policy.meu")


@pytest.mark.parametrize("name", CASES)
def test_same_answers(name, tmp_path):
    solve, states = CASES[name]
    policy = solve()
    attributes = set(vars(policy))
    loaded = reloaded(policy, tmp_path)
    assert attributes <= set(vars(loaded))
    assert loaded.approximation == policy.approximation
    first = (tmp_path / "policy.meu").read_bytes()
    again = pickle.loads(pickle.dumps(reloaded(loaded, tmp_path)))
    assert (tmp_path / "policy.meu").read_bytes() == first
    expected = answers(policy, states)
    if name.startswith("own") and "utility" in name:  # a row is integrated at once
        assert leaves(answers(loaded, states)) == near(expected, 1e-12)
    else:
        assert answers(loaded, states) == expected
    assert answers(again, states) == answers(loaded, states)
    assert repr(loaded).splitlines()[1:] == repr(policy).splitlines()[1:]


@pytest.mark.parametrize("name", CASES | STUDIES)
def test_kept_files(name):
    """They were written when their format was new, and are never written again."""
    folder = KEPT if name in CASES else KEPT.with_name("format2")
    expected = json.loads((folder / "answers.json").read_text(encoding="utf-8"))[name]
    found = answers(meu.load(folder / f"{name}.meu"), (CASES | STUDIES)[name][1])
    assert leaves(found) == near(expected, 1e-8)


@pytest.mark.parametrize("name", [x for x in CASES if x != "wald-test" and "open" not in x])
def test_short_horizons_and_look_aheads(name, tmp_path):
    solve, states = CASES[name]
    problem = solve().problem
    for horizon in range(getattr(problem, "min_samples", 0), 3):
        solvers = {
            "sequential": meu.SequentialSolver(horizon),
            "myopic": meu.MyopicSolver(horizon + 1, 2 * horizon, runs=20),
        }
        for solver in solvers.values():
            policy = solver.solve(problem)
            loaded = reloaded(policy, tmp_path)
            assert leaves(answers(loaded, states[:1])) == near(answers(policy, states[:1]), 1e-12)
            if "unseen" not in name:
                loaded.export(tmp_path / "rule.json")
                assert json.loads((tmp_path / "rule.json").read_text())["rows"][0]["n"] == 0


@pytest.mark.parametrize("name", CASES)
def test_episodes_and_cover(name, tmp_path, monkeypatch):
    solve, states = CASES[name]
    policy = solve()
    is_covered = "test" not in name and "unseen" not in name
    if is_covered:
        solver = meu.SequentialSolver(policy.horizon, cover=5)
        if policy.lookahead:
            solver = meu.MyopicSolver(policy.lookahead, policy.horizon, runs=20, cover=5)
        policy = solver.solve(policy.problem)
    loaded, first = reloaded(policy, tmp_path), policy.start()
    assert loaded.start().should_stop() == first.should_stop()
    assert loaded.start().decision == first.decision
    if is_covered:
        expected = [policy.action_values(*state) for state in states[:3]]
        for kernel in (
            "induce",
            "PairSweep",
            "ChoiceKernel",
            "strip_sweep",
            "induce_counts",
            "expect",
        ):
            monkeypatch.setattr(meu._core, kernel, None)
        assert leaves([loaded.action_values(*x) for x in states[:3]]) == near(expected, 1e-12)


@pytest.mark.parametrize("name", ["binary", "finite", "pair", "wide-choice", "normal-payoff"])
def test_loading_does_not_solve(name, monkeypatch):
    for kernel in ("induce", "induce_counts", "PairSweep", "ChoiceKernel", "strip_sweep"):
        monkeypatch.setattr(meu._core, kernel, None)
    assert not meu.load(KEPT / f"{name}.meu").should_stop(*CASES[name][1][0])


@pytest.mark.parametrize(
    ("name", "state"),
    [
        ("own-open-utility", (400, 400)),
        ("functions", (2, 7)),
        ("open-functions", (5000, 1)),
        ("open-functions", (2, 7)),
        ("own-unseen-risk", (17.5,)),
    ],
)
def test_outside_the_table(name, state):
    policy = meu.load(KEPT / f"{name}.meu")
    for ask in (policy.should_stop, policy.action_values):
        with pytest.raises(ValueError, match="outside the saved table"):
            ask(*state)


@pytest.mark.parametrize("name", ["binary", "grid", "normal-payoff", "normal-estimate", "finite"])
def test_rising_cost_with_no_horizon(name, tmp_path):
    solve, states = CASES[name]
    problem = solve().problem
    cost = meu.RisingCost(lambda n: 0.005 * n**0.1)
    policy = meu.SequentialSolver().solve(meu.Problem(problem.belief, problem.utility, cost))
    assert answers(reloaded(policy, tmp_path), states) == answers(policy, states)


@pytest.mark.parametrize("name", ["own-utility", "own-open-utility"])
@pytest.mark.parametrize(
    "solve",
    [
        meu.SequentialSolver().solve,
        meu.SequentialSolver(5).solve,
        meu.MyopicSolver().solve,
        meu.FixedSampleSolver().solve,
        lambda problem: meu.check_monotone(problem, horizon=5),
    ],
)
def test_a_new_solve_needs_the_unsaved_utility(name, solve):
    with pytest.raises(ValueError, match="solve the original problem"):
        solve(meu.load(KEPT / f"{name}.meu").problem)


def test_what_cannot_be_saved(tmp_path):
    class Own(type(stats.norm)):
        pass

    sets = meu.StoppingProblem(0, lambda n, x: [(1, frozenset([n]))], lambda n, x: n)
    with pytest.raises(TypeError, match="numbers, strings or tuples"):
        meu.SequentialSolver(2).solve(sets).save(tmp_path / "a")
    with pytest.raises(TypeError, match=r"scipy\.stats itself"):
        meu.wald_sprt(Own(name="norm")(0), stats.norm(1), 0.1, 0.1).save(tmp_path / "a")
    with pytest.raises(TypeError, match="path must be"):
        meu.load(3)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("method", ["save", "export"])
def test_a_failed_write_leaves_the_old_file(method, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "old.csv"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        getattr(CASES["binary"][0](), method)(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_permissions_and_paths(tmp_path):
    policy, plain, path = CASES["binary"][0](), tmp_path / "plain", tmp_path / "new"
    plain.touch()
    policy.save(path)
    assert path.stat().st_mode == plain.stat().st_mode
    plain.chmod(0o600)
    before = plain.stat().st_mode
    policy.save(str(plain))
    assert plain.stat().st_mode == before
    with pytest.raises(FileNotFoundError, match=r"policy\.meu"):
        policy.save(tmp_path / "missing" / "policy.meu")
    with pytest.raises(ValueError, match="regular file"):
        policy.save(tmp_path)
