import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from choice_oracle import ChoiceOracle

import meu
from meu.behavior import Beads, Gambles, Log, NormalOptions, read_log, regrets, score, simulate

DATA = Path(__file__).parents[3] / "shared" / "data"
PAIR = Gambles([[4, 0], [3, 0]], [[0.8, 0.2], [1, 0]])


def sized(sizes, task=PAIR, **columns):
    place = -1 if task is None else 0
    trials = {"subject": 1, "problem": 1, "sample_size": sizes, "choice": pd.NA, "task": place}
    return Log(pd.DataFrame(trials | columns).astype({"choice": "Int64"}), None, [task or PAIR])


def with_draws(task, paths, choices):
    rows = [(i, *draw) for i, path in enumerate(paths) for draw in path]
    trials = sized(list(map(len, paths)), task, choice=choices).trials
    return Log(trials, pd.DataFrame(rows, columns=["trial", "option", "outcome"]), [task])


@pytest.mark.parametrize("cost", [0.15, 0.06])
def test_each_path_against_recursion(cost):
    log = simulate("geometric", PAIR, people=40, stop=0.3, rng=1)
    log = log.where(log.trials["sample_size"] <= 8)
    log.trials["choice"] = np.arange(len(log)) % 2
    oracle = ChoiceOracle(PAIR.problem(cost), 22)
    for i, row in score(log, cost).trials.iterrows():
        state, lost, stops = oracle.start, 0.0, []
        for _, option, outcome in log.draws[log.draws["trial"] == i].itertuples(index=False):
            stops.append(oracle.next_option(state, None) is None)
            lost += oracle.optimal(state, None) - oracle.draws(state, None)[option]
            state = [after for _, after in oracle.after(state, option)][int(outcome != 0)]
        stops.append(oracle.next_option(state, None) is None)
        lost += oracle.optimal(state, None) - oracle.stop(state)
        choosing = oracle.stop(state) - oracle.mean(row.choice, state[row.choice])
        found = row[["loss_sampling", "loss_choosing", "loss"]].tolist()
        assert found == pytest.approx([lost, choosing, lost + choosing], abs=1e-8)
        first = stops.index(True) if any(stops) else np.nan
        assert row.rule_stopped_at == pytest.approx(first, nan_ok=True)
        assert (row.oversampled, row.undersampled) == (any(stops[:-1]), not any(stops))


def test_expected_loss_is_the_value_given_up():
    """Of a person who draws each option once: under Be(1, 1) the four paths are equally likely."""
    paths = [[(0, x), (1, y)] for x, y in itertools.product([4.0, 0.0], [3.0, 0.0])]
    lost = score(with_draws(PAIR, paths, 0), 0.01).trials["loss"].mean()
    best = meu.SequentialSolver().solve(PAIR.problem(0.01)).value
    assert lost == pytest.approx(best - (2 - 0.02))


@pytest.mark.parametrize(
    "task",
    [
        PAIR,
        Gambles([[2, -2]], [[0.4, 0.6]]),
        Gambles([[4, 1, 0], [3, 0]], [[0.3, 0.3, 0.4], [0.5, 0.5]]),
        Gambles([[3, 1, -3]], [[0.3, 0.3, 0.4]]),
        Gambles([[1, 0]] * 3, [[0.5, 0.5]] * 3),
        Beads(0.6, 10, 0, 5),
        NormalOptions([40, 50], [10, 20], 45, 12),
    ],
)
def test_the_optimal_rule_loses_nothing(task):
    trials = score(simulate("optimal", task, cost_share=0.02, rng=2), 0.02 * task.spread).trials
    assert trials["sample_size"].min() > 0
    assert trials["loss"].max() < 1e-8
    assert (trials["rule_stopped_at"] == trials["sample_size"]).all()
    assert trials["agrees"].mean() == 1


def test_ties_and_missing_choices_count_neither_way():
    paths = [[], [(0, 1.0)], [(0, 1.0)], [(0, 1.0)]]
    scores = score(with_draws(Gambles([[1, 0]] * 2), paths, [1, 0, 1, None]))
    np.testing.assert_array_equal(scores.trials["agrees"], [np.nan, 1, 0, np.nan])
    np.testing.assert_allclose(scores.trials["loss_choosing"], [0, 0, 1 / 6, np.nan])
    assert scores.people["agrees"].tolist() == [0.5]


def test_sizes_alone_are_scored_on_the_fixed_curve():
    oracle = ChoiceOracle(PAIR.problem(0.01), 12)
    values = np.array([max(oracle.fixed((k, n - k)) for k in range(n + 1)) for n in range(13)])
    trials = score(sized(range(13)), 0.01).trials
    np.testing.assert_allclose(trials["loss"], values.max() - values, atol=1e-12)
    assert (trials["oversampled"] == (trials["sample_size"] > values.argmax())).all()
    assert trials["agrees"].isna().all()


def test_the_papers_benchmark_needs_no_problem():
    scores = score(sized([22, 23, 0], None))
    assert scores.trials["paper_n"].tolist() == [22] * 3
    # Under Be(1, 1), draw n takes 1 / (6 (n + 1) (n + 2)) off the expected variance.
    np.testing.assert_allclose(1 / scores.trials["cost_low"], [6 * 13 * 14, 6 * 14 * 15, 36])
    np.testing.assert_allclose(1 / scores.trials["cost_high"], [6 * 12 * 13, 6 * 12 * 13, 0])
    assert scores.notes == {"the problem is not known": 3}


def test_conditions_costs_and_clashing_names():
    log = sized([1, 3, 8, 9], subject=[1, 1, 1, 2], price=[0.1, 0.1, 0.01, 0.01], loss=list("aabb"))
    scores = pickle.loads(pickle.dumps(score(log, "price", by="loss")))
    assert scores.conditions[["loss_in_log", "sample_size"]].to_numpy().tolist() == [
        ["a", 2],
        ["b", 8.5],
    ]
    assert scores.people["trials"].tolist() == [2, 1, 1]
    assert scores.trials["loss"][3] == score(log, 0.01).trials["loss"][3]


def test_each_problem_is_solved_once_wherever_it_runs():
    log, shares = simulate(people=5, rng=0), []
    here = score(log, workers=1, progress=shares.append)
    assert len(shares) == 4  # of the six problems, two pairs differ only in their true rates
    with ThreadPoolExecutor(2) as executor:
        pd.testing.assert_frame_equal(score(log, executor=executor).trials, here.trials)


def test_a_problem_too_large_is_noted(monkeypatch):
    monkeypatch.setattr(regrets, "_MEMORY", 2**22)
    scores = score(sized([3], Gambles([[1, 0]] * 3)))
    assert sum(scores.notes.values()) == 1
    assert scores.trials["sequential_n"].isna().all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"cost": -1}, "cost"), ({"cost": 0}, "cost"), ({"by": "x"}, "by must"), ({"cost": "x"}, "x")],
)
def test_bad_input(settings, message):
    with pytest.raises(ValueError, match=message):
        score(sized([1]), **settings)


@pytest.mark.skipif(not DATA.is_dir(), reason="the published logs are not in ../shared")
def test_published_logs():
    kinds = ("sampling", "ProblemTable", "choice")
    markant = DATA / "markant-cost"
    for arguments in (
        [DATA / "hertwig2004" / "hertwig2004_trialdata.csv"],
        [sorted(DATA.glob(f"frey2014/Frey14_{kind}_*")) for kind in kinds],
        [DATA / "wulff2018-six-problems" / "six-problems.txt.gz"],
        [markant / "results_v3.csv", markant / "problems_normal.csv"],
        [DATA / "club-beads" / "trials.csv", Beads(0.7, 10, 0, 10)],
    ):
        scores = score(read_log(*arguments))
        assert not scores.notes
        assert (scores.trials["loss"] >= 0).all()


def test_agreement_with_sample_means_takes_no_prior():
    # After three zeros "32 or 0" has the posterior mean 6.4, and after one 3 "3 or 0" has 2.
    seen = [(0, 0), (0, 0), (0, 0), (1, 3)]
    people = [(seen, 1), (seen, 0), (seen[:3], 0), ([(0, 0), (1, 0)], 0), (seen, None)]
    rows = [(i, *draw, choice) for i, (draws, choice) in enumerate(people) for draw in draws]
    frame = pd.DataFrame(rows, columns=["subject", "option", "outcome", "choice"])
    trials = score(read_log(frame, Gambles([[32, 0], [3, 0]]))).trials
    np.testing.assert_array_equal(trials["agrees"], [0, 1, 1, 1, np.nan])
    np.testing.assert_array_equal(trials["agrees_with_means"], [1, 0, np.nan, np.nan, np.nan])
    assert trials["loss_choosing"][0] == pytest.approx(4.4)


def test_choices_are_scored_where_the_problem_is_too_large(monkeypatch):
    monkeypatch.setattr(regrets, "_MEMORY", 10**5)
    frame = pd.DataFrame({"subject": 1, "option": [0, 1], "outcome": [4, 0], "choice": "B"})
    trial = score(read_log(frame, Gambles([[4, 2, 0], [3, 1, 0]]))).trials.iloc[0]
    assert "max_memory" in trial["note"]
    assert np.isnan(trial["loss"])
    assert (trial["loss_choosing"], trial["agrees"]) == (pytest.approx(10 / 4 - 4 / 4), 0)
