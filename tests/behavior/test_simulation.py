import numpy as np
import pandas as pd
import pytest

import meu
from meu.behavior import (
    HERTWIG_PROBLEMS,
    Beads,
    Gambles,
    Log,
    NormalOptions,
    compare_strategies,
    read_log,
    recover_models,
    recover_parameters,
    simulate,
)

TASKS = [
    None,
    [Beads(0.7, 10, 0, 4, ("red", "blue")), Beads(0.6, colours=("red", "blue"))],
    Beads(0.8),
    [NormalOptions([40, 50], [10, 20], 45, 12), NormalOptions([40, 50], [10, 20], 30, 9)],
    Gambles([[2, -1]], [[0.4, 0.6]]),
    [Gambles([[4, 1, 0], [3]], [[0.3, 0.3, 0.4], [1]]), HERTWIG_PROBLEMS[0]],
]
MODELS = {
    "planned": {"cost": [0.002, 0.02, 1]},
    "sequential": {"cost_share": [0.02, 0.02, 1], "growth": 0.1},
    "myopic": {"noise": [0.1, 0.5, 2]},
    "geometric": {"stop": [1, 1, 1]},
    "optimal": {"cost_share": [0.02, 0.05, 1]},
}


@pytest.mark.parametrize("tasks", TASKS)
@pytest.mark.parametrize("model", MODELS)
def test_seeded_and_read_back_equal(model, tasks, tmp_path):
    log, again = (
        simulate(model, tasks, trials=8, min_size=0, rng=3, **MODELS[model]) for _ in range(2)
    )
    log.to_csv(tmp_path / "log.csv")
    assert (log.trials["sample_size"] == 0).any()
    for other in (again, read_log(tmp_path / "log.csv")):
        pd.testing.assert_frame_equal(other.trials[log.trials.columns], log.trials)
        pd.testing.assert_frame_equal(other.draws, log.draws)
        assert (other.tasks, other.person, other.left_out) == (log.tasks, log.person, {})


@pytest.mark.parametrize("name", ["log.csv", "log.csv.gz"])
def test_names_stay_text(name, tmp_path):
    names = ["=1+1", "-2+3", "@a", "'t Hart", "'=x", 'a,"b"']
    log = simulate(people=6, trials=1, rng=0)
    log = Log(log.trials.assign(subject=names), log.draws, log.tasks)
    log.to_csv(tmp_path / name)
    assert pd.read_csv(tmp_path / name)["subject"].unique().tolist()[:2] == ["'=1+1", "'-2+3"]
    assert read_log(tmp_path / name).trials["subject"].tolist() == names


def test_the_optimal_rule_has_the_solvers_distribution():
    task = Gambles([[4, 0], [3, 0]], [[0.55, 0.45], [0.7, 0.3]])
    exact = meu.SequentialSolver().solve(task.problem(0.008)).outcomes([0.55, 0.7])
    trials = simulate("optimal", task, people=4000, cost=0.008, payoffs="known", rng=0).trials
    sizes = trials["sample_size"]
    mean = exact.sample_sizes @ np.arange(len(exact.sample_sizes))
    assert sizes.mean() == pytest.approx(mean, abs=4 * sizes.sem())
    assert trials["choice"].mean() == pytest.approx(exact.choices[1], abs=0.03)


@pytest.mark.parametrize("model", ["sequential", "myopic", "optimal"])
def test_a_cost_is_in_the_payoffs_units(model):
    tasks = [Beads(0.7, 8, 0, 10), Beads(0.7, 32, 0, 10)]
    by_cost, by_share = (
        simulate(model, tasks[0], rng=0, **given)
        for given in ({"cost": 0.25}, {"cost_share": 1 / 32})
    )
    assert by_cost.trials.equals(by_share.trials) and by_cost.draws.equals(by_share.draws)
    trials = simulate(model, tasks, people=1, cost=1, rng=0).trials
    assert trials[["true_cost", "true_cost_share"]].to_numpy().tolist() == [[1, 1 / 8], [1, 1 / 32]]
    assert simulate(model, tasks, people=1, cost_share=0.25).trials["true_cost"].tolist() == [2, 8]


def test_urns_are_drawn_by_the_prior():
    log = simulate("geometric", Beads(0.9), people=2000, stop=1, prior=[0.8, 0.2], rng=0)
    assert log.draws["outcome"].mean() == pytest.approx(0.8 * 0.1 + 0.2 * 0.9, abs=0.04)


def test_a_plan_without_noise_is_the_papers_n():
    log = simulate("planned", cost=0.00099, sigma=0, lapse=0, rng=0)
    assert set(log.draws.groupby(["trial", "option"]).size()) == {11}


@pytest.mark.parametrize("model", MODELS)
def test_limits_on_the_size(model):
    sizes = simulate(model, Beads(0.6, horizon=4), people=200, min_size=2, rng=0).trials
    assert sizes["sample_size"].between(2, 4).all()


@pytest.mark.parametrize(
    ("model", "tasks", "people", "least"),
    [("planned", None, 40, 0.85), ("sequential", Beads(0.6, horizon=60), 12, 0.8)],
)
def test_costs_are_recovered(model, tasks, people, least):
    table = recover_parameters(model, tasks, people=people, trials=30, rng=0)
    table = table[table["parameter"] == "cost"]
    assert table["fitted"].notna().mean() >= (1 if model == "planned" else 2 / 3)
    assert np.log(table["true"]).corr(np.log(table["fitted"])) > 0.9
    assert table["covered"].mean() >= least


def test_models_are_recovered():
    table = recover_models(["planned", "myopic", "geometric"], people=8, rng=0)
    assert (np.diag(table) >= 0.6).all()
    np.testing.assert_allclose(table.sum(axis=1), 1)


@pytest.mark.parametrize("options", [1, 2])
def test_inference_beats_chance(options):
    last = compare_strategies(options, problems=20_000, rng=0).iloc[-1] / 20_000
    assert abs(last["random"]) < 0.15
    assert 1.5 < last["inference"] < last["omniscient"]


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"model": "x"}, ValueError, "model must be one of"),
        ({"stop": 0.1}, ValueError, "has no stop"),
        ({"cost_share": 0.1}, ValueError, "has no cost_share"),
        ({"model": "optimal", "cost": 1, "cost_share": 0.1}, ValueError, "not both"),
        ({"model": "sequential", "lookahead": 2}, ValueError, "lookahead has no effect"),
        ({"model": "optimal", "utility": meu.LogScore()}, ValueError, "utility has no effect"),
        ({"model": "threshold", "payoffs": "unknown"}, ValueError, "payoffs has no effect"),
        ({"horizon": 3}, ValueError, "horizon has no effect"),
        ({"model": "myopic", "switch_cost": 1}, ValueError, "switch_cost has no effect"),
        ({"model": "geometric", "risk": abs}, ValueError, "risk has no effect"),
        ({"model": "optimal", "tasks": Beads(0.7), "switch_cost": 1}, ValueError, "two or more"),
        ({"people": 3, "cost": [1, 2]}, ValueError, "each of 3 people"),
        ({"tasks": Gambles([[1, 0]])}, ValueError, "true probabilities"),
        ({"tasks": "beads"}, TypeError, "tasks must be"),
        ({"model": "threshold", "people": 1, "bound": 1e6}, meu.ProblemTooLarge, "not stopped"),
        ({"people": 10**12}, meu.ProblemTooLarge, "people"),
        ({"model": "geometric", "stop": 1e-15}, meu.ProblemTooLarge, "draws"),
    ],
)
def test_bad_input(settings, error, message):
    with pytest.raises(error, match=message):
        simulate(**settings)


def test_labelled_parameters_go_by_subject():
    cost, sigma = pd.Series({"bo": 0.02, "al": 0.001}), {"al": 0.1, "bo": 0.5}
    people = simulate(cost=cost, sigma=sigma, rng=0).trials.groupby("subject").first()
    assert people["true_cost"].to_dict() == cost.to_dict()
    assert people["true_sigma"].to_dict() == sigma
    shuffled = simulate(cost=pd.Series([0.02, 0.001]).sort_values(), rng=0)
    assert shuffled.trials.equals(simulate(cost=[0.02, 0.001], rng=0).trials)
    for other in ([0.1, 0.5], {"al": 0.1, "cy": 0.5}):
        with pytest.raises(ValueError, match="sigma"):
            simulate(cost=cost, sigma=other)
