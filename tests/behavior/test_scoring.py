import inspect
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from choice_oracle import ChoiceOracle

import meu
from meu.behavior import (
    Beads,
    Gambles,
    Log,
    NormalOptions,
    cost_sensitivity,
    read_log,
    score,
    simulate,
)
from meu.behavior.observers import informed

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


@pytest.mark.parametrize(
    ("cost", "switch_cost", "horizon"), [(0.15, 0, None), (0.06, 0, None), (0.02, 0.05, 8)]
)
def test_each_path_against_recursion(cost, switch_cost, horizon):
    log = simulate("geometric", PAIR, people=40, stop=0.3, rng=1)
    log = log.where(log.trials["sample_size"] <= 8)
    log.trials["choice"] = np.arange(len(log)) % 2
    oracle = ChoiceOracle(PAIR.problem(cost, None, switch_cost), horizon or 22)
    scores = score(log, cost, payoffs="known", switch_cost=switch_cost, horizon=horizon)
    assert scores.approximation is None
    for i, row in scores.trials.iterrows():
        state, last, lost, stops = oracle.start, None, 0.0, []
        for _, option, outcome in log.draws[log.draws["trial"] == i].itertuples(index=False):
            stops.append(oracle.next_option(state, last) is None)
            lost += oracle.optimal(state, last) - oracle.draws(state, last)[option]
            state = [after for _, after in oracle.after(state, option)][int(outcome != 0)]
            last = option
        stops.append(oracle.next_option(state, last) is None)
        lost += oracle.optimal(state, last) - oracle.stop(state)
        choosing = oracle.stop(state) - oracle.mean(row.choice, state[row.choice])
        found = row[["loss_sampling", "loss_choosing", "loss"]].tolist()
        assert found == pytest.approx([lost, choosing, lost + choosing], abs=1e-8)
        first = stops.index(True) if any(stops) else np.nan
        assert row.rule_stopped_at == pytest.approx(first, nan_ok=True)
        assert (row.oversampled, row.undersampled) == (any(stops[:-1]), not any(stops))


def test_expected_loss_is_the_value_given_up():
    """Of a person who draws each option once: under Be(1, 1) the four paths are equally likely."""
    paths = [[(0, x), (1, y)] for x, y in itertools.product([4.0, 0.0], [3.0, 0.0])]
    lost = score(with_draws(PAIR, paths, 0), 0.01, payoffs="known").trials["loss"].mean()
    best = meu.SequentialSolver().solve(PAIR.problem(0.01)).value
    assert lost == pytest.approx(best - (2 - 0.02))


TRIPLE = Gambles([[4, 1, 0], [3]], [[0.3, 0.3, 0.4], [1]])
GAMBLES = [
    PAIR,
    Gambles([[2, -2]], [[0.4, 0.6]]),
    TRIPLE,
    Gambles([[3, 1, -3]], [[0.3, 0.3, 0.4]]),
    Gambles([[1, 0]] * 3, [[0.5, 0.5]] * 3),
]
URNS, NORMAL = Beads(0.6, 10, 0, 5), NormalOptions([40, 50], [10, 20], 45, 12)
SETTINGS = [
    {"horizon": 3},
    {"switch_cost": 0.03},
    {"risk": meu.PowerUtility(0.7)},
    {"growth": 0.3},
    {"min_size": 4, "cost_share": [0.02, 0.2] * 5},
    {"horizon": 6, "switch_cost": 0.01, "risk": meu.LossAverse(2, 0.9), "growth": 0.1},
]
UNSEEN = meu.Dirichlet(unseen=2, unseen_payoffs=[-5, 0, 1, 10])


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        *((task, {"payoffs": told}) for task in GAMBLES for told in ("known", "unknown")),
        *((PAIR, {"payoffs": told} | x) for x in SETTINGS for told in ("known", "unknown")),
        (TRIPLE, {"payoffs": "known"} | SETTINGS[-1]),
        ([PAIR, TRIPLE], {"prior": UNSEEN}),
        ([PAIR, GAMBLES[1]], {"trials": 1}),
        (Gambles([[4, 2], [3]], [[0.5, 0.5], [1]]), {}),
        (PAIR, {"payoffs": "known", "prior": meu.Beta(0.5, 0.7)}),
        (URNS, {}),
        (URNS, {"horizon": 3, "prior": [0.45, 0.55], "risk": meu.PowerUtility(1.5)}),
        (URNS, {"prior": meu.Grid([0.4, 0.6], [0.55, 0.45])}),
        (NORMAL, {}),
        (NORMAL, {"horizon": 4, "switch_cost": 0.5, "prior": meu.Normal(40, 15, 1)}),
    ],
)
def test_the_optimal_rule_loses_nothing(task, settings, tmp_path):
    log = simulate("optimal", task, people=10, rng=2, **{"cost_share": 0.02} | settings)
    log.to_csv(tmp_path / "log.csv")
    for each in (log, read_log(tmp_path / "log.csv")):
        trials = score(each).trials
        assert trials["sample_size"].min() > 0
        assert (trials["loss"] == 0).all()
        assert (trials["rule_stopped_at"] == trials["sample_size"]).all()
        assert trials["agrees"].mean() == 1


@pytest.mark.parametrize("payoffs", ["known", "unknown"])
@pytest.mark.parametrize(
    "setting", [{"horizon": 3}, {"switch_cost": 0.1}, SETTINGS[2], SETTINGS[3]]
)
def test_each_setting_changes_the_benchmark(payoffs, setting):
    log = simulate("optimal", TRIPLE, cost=0.03, payoffs=payoffs, rng=0, **setting)
    log = Log(log.trials.loc[:, :"source"], log.draws, log.tasks)
    assert score(log, 0.03, payoffs=payoffs, **setting).trials["loss"].max() == 0
    assert score(log, 0.03, payoffs=payoffs).trials["loss"].max() > 0


def test_a_setting_that_a_file_cannot_hold_is_asked_for():
    log = simulate("optimal", PAIR, cost=0.03, risk=np.cbrt, rng=0)
    with pytest.raises(ValueError, match="give risk"):
        score(log)
    assert score(log, risk=np.cbrt).trials["loss"].max() == 0


def test_a_learner_knows_only_what_was_drawn():
    # The study's payoffs have the mean 35 / 3, which counts as one draw.
    log = with_draws(Gambles([[32, 0], [3]]), [[(0, 0.0)] * 3 + [(1, 3.0)]], 0)
    scores = score(log, 0.1)
    assert scores.trials["loss_choosing"][0] == pytest.approx((3 + 35 / 3) / 2 - 35 / 3 / 4)
    assert "approximate" in str(scores) and "[0, 3, 32]" in str(scores)


@pytest.mark.parametrize("given", [{"prior": UNSEEN}, {"problems": {1: PAIR, 2: TRIPLE}}])
def test_a_score_does_not_depend_on_who_else_is_in_the_file(given):
    rows = [(1, 1, 0, 0), (1, 1, 1, 3), (2, 1, 0, 4), (2, 1, 1, 3), (1, 2, 0, 1), (2, 2, 1, 3)]
    frame = pd.DataFrame(rows, columns=["subject", "problem", "option", "outcome"]).assign(choice=1)
    everyone, alone = (
        score(read_log(x, given.get("problems")), 0.05, given.get("prior")).trials
        for x in (frame, frame[frame["subject"] == 1])
    )
    assert alone["loss"].notna().all()
    pd.testing.assert_frame_equal(everyone[everyone["subject"] == 1].reset_index(drop=True), alone)


def test_options_with_many_payoffs_are_scored_trial_by_trial(monkeypatch):
    amounts = np.random.default_rng(0).normal(size=(2, 40)).tolist()
    log = simulate("geometric", Gambles(amounts, [[1 / 40] * 40] * 2), people=6, rng=0)
    apart = score(log, 0.05).trials
    monkeypatch.setattr("meu.behavior.jobs._WIDEST", 99)
    pd.testing.assert_frame_equal(score(log, 0.05).trials, apart)


@pytest.mark.parametrize("payoffs", ["known", "unknown"])
@pytest.mark.parametrize("scale", [1e-9, 0.37, 1e12])
def test_the_payoffs_unit_changes_no_verdict(payoffs, scale):
    log = simulate("geometric", people=4, stop=0.2, rng=0)
    tasks = [Gambles(np.multiply(x.payoffs, scale).tolist()) for x in log.tasks]
    scaled = Log(log.trials, log.draws.assign(outcome=log.draws["outcome"] * scale), tasks)
    expected = score(log, 0.1, payoffs=payoffs, switch_cost=0.05).trials
    found = score(scaled, 0.1 * scale, payoffs=payoffs, switch_cost=0.05 * scale).trials
    found[["draw_cost", "loss", "loss_sampling", "loss_choosing"]] /= scale
    pd.testing.assert_frame_equal(found, expected)


def test_with_no_cost_only_choices_are_judged():
    log = simulate("geometric", Beads(0.7, 10, 0, 10), stop=0.2, rng=0)
    scores = score(log)
    needing = ["draw_cost", "fixed_n", "sequential_n", "oversampled", "undersampled", "loss"]
    assert scores.trials[needing].isna().all(axis=None)
    assert scores.conditions["agrees"].tolist() == [1]
    assert "not given" in scores.assumptions["cost of a draw"]
    table = cost_sensitivity(log)
    assert table["draw_cost"].tolist() == [0.01, 0.03, 0.1, 0.3, 1]
    assert table["oversampled"][0] < 0.5 < table["oversampled"][4]
    charged = Log(log.trials, log.draws, [Beads(0.7, 10, 0, 10, cost=1)])
    for scores in (score(charged), score(log, cost_share=0.1)):
        assert scores.conditions["loss"][0] == table["loss"][4]


def test_ties_and_missing_choices_count_neither_way():
    paths = [[], [(0, 1.0)], [(0, 1.0)], [(0, 1.0)]]
    scores = score(with_draws(Gambles([[1, 0]] * 2), paths, [1, 0, 1, None]), payoffs="known")
    np.testing.assert_array_equal(scores.trials["agrees"], [np.nan, 1, 0, np.nan])
    np.testing.assert_allclose(scores.trials["loss_choosing"], [0, 0, 1 / 6, np.nan])
    assert scores.people["agrees"].tolist() == [0.5]


def test_sizes_alone_are_scored_on_the_fixed_curve():
    oracle = ChoiceOracle(PAIR.problem(0.01), 12)
    values = np.array([max(oracle.fixed((k, n - k)) for k in range(n + 1)) for n in range(13)])
    trials = score(sized(range(13)), 0.01, payoffs="known").trials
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
    here = score(log, 0.01, payoffs="known", workers=1, progress=shares.append)
    assert len(shares) == 4  # of the six problems, two pairs differ only in their true rates
    with ThreadPoolExecutor(2) as executor:
        pd.testing.assert_frame_equal(
            score(log, 0.01, payoffs="known", executor=executor).trials, here.trials
        )


def test_a_problem_too_large_is_noted(monkeypatch):
    monkeypatch.setattr(informed, "_MEMORY", 2**22)
    scores = score(sized([3], Gambles([[1, 0]] * 3)), 0.001, payoffs="known")
    assert sum(scores.notes.values()) == 1
    assert scores.trials["sequential_n"].isna().all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cost": -1}, "cost"),
        ({"cost": 0}, "positive cost or a horizon"),
        ({"cost": 0, "payoffs": "known"}, "positive cost or a horizon"),
        ({"by": "x"}, "by must"),
        ({"cost": "x"}, "x"),
        ({"cost": 1, "cost_share": 0.1}, "not both"),
        ({"payoffs": "told"}, "payoffs must"),
        ({"horizon": 2.5}, "horizon"),
        ({"prior": meu.Beta(1, 1)}, 'payoffs="known"'),
    ],
)
def test_bad_input(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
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
        scores = score(read_log(*arguments), cost_share=0.01)
        assert not scores.notes
        assert (scores.trials["loss"] >= 0).all()


@pytest.mark.skipif(not DATA.is_dir(), reason="the published logs are not in ../shared")
def test_hertwigs_participants_mostly_agree_with_the_learner():
    scores = score(read_log(DATA / "hertwig2004" / "hertwig2004_trialdata.csv"), 0.03, by="problem")
    assert scores.trials["agrees"].mean() >= 0.7
    assert (scores.conditions[["fixed_n", "sequential_n"]] > 1).all(axis=None)
    assert not (scores.trials["rule_stopped_at"] == 0).any()


def test_agreement_with_sample_means_takes_no_prior():
    # After three zeros "32 or 0" has the posterior mean 6.4, and after one 3 "3 or 0" has 2.
    seen = [(0, 0), (0, 0), (0, 0), (1, 3)]
    people = [(seen, 1), (seen, 0), (seen[:3], 0), ([(0, 0), (1, 0)], 0), (seen, None)]
    rows = [(i, *draw, choice) for i, (draws, choice) in enumerate(people) for draw in draws]
    frame = pd.DataFrame(rows, columns=["subject", "option", "outcome", "choice"])
    trials = score(read_log(frame, Gambles([[32, 0], [3, 0]])), payoffs="known").trials
    np.testing.assert_array_equal(trials["agrees"], [0, 1, 1, 1, np.nan])
    np.testing.assert_array_equal(trials["agrees_with_means"], [1, 0, np.nan, np.nan, np.nan])
    assert trials["loss_choosing"][0] == pytest.approx(4.4)


def test_choices_are_scored_where_the_problem_is_too_large(monkeypatch):
    monkeypatch.setattr(informed, "_MEMORY", 10**5)
    frame = pd.DataFrame({"subject": 1, "option": [0, 1], "outcome": [4, 0], "choice": "B"})
    trial = score(
        read_log(frame, Gambles([[4, 2, 0], [3, 1, 0]])), 0.004, payoffs="known"
    ).trials.iloc[0]
    assert "max_memory" in trial["note"]
    assert np.isnan(trial["loss"])
    assert (trial["loss_choosing"], trial["agrees"]) == (pytest.approx(10 / 4 - 4 / 4), 0)


def test_a_column_of_words_is_given_numbers():
    log = sized([4, 4, 4], cost=["low", "High", None])
    found = score(log, {"cost": {"low": 0.05, "high": 0.25}}, payoffs="known")
    np.testing.assert_array_equal(found.trials["draw_cost"], [0.05, 0.25, np.nan])
    assert "0.05 if low" in found.assumptions["cost of a draw"]
    for cost in ("cost", {"cost": {"low": 0.05}}):
        with pytest.raises(ValueError, match=r"High.*--cost cost:"):
            score(log, cost)


def test_beads_of_unknown_urns_are_one_option():
    log = read_log(pd.DataFrame({"subject": [1, 2], "beads_seen": [11, 3]}))
    assert score(log).trials["paper_n"].tolist() == [11, 11]


def test_payoffs_are_unknown_unless_the_log_records_them():
    assert inspect.signature(score).parameters["payoffs"].default == "unknown"
    log = simulate("optimal", PAIR, payoffs="known", cost=0.05, rng=0)
    assert (score(log).trials["loss"] == 0).all()
    assert "payoffs unknown" in score(log, payoffs="unknown").assumptions["observer"]
