"""Each model against its formula, taken one step at a time, and against its own simulation."""

import math

import fitting_oracle as oracle
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import meu
from meu import _core
from meu.behavior import (
    Beads,
    Combined,
    Fitted,
    Gambles,
    Log,
    Model,
    Parameter,
    fit,
    simulate,
)
from meu.behavior.models import MODELS

URNS = Beads(0.7, 10, 0, 8)
PAIR = Gambles([[4, 0], [3, 0]], [[0.6, 0.4], [0.7, 0.3]])
PERSON = {"cost_share": 0.02, "noise": 0.5, "baseline": -2.0}


def people(task, trials=10):
    return oracle.stopping_people([task], "myopic", [PERSON], trials, np.random.default_rng(2))


def each(log, model, fixed, **settings):
    return fit(log, model, fixed=fixed, **settings).predict(log)["log_likelihood"].to_numpy()


@pytest.mark.parametrize("task", [URNS, PAIR])
@pytest.mark.parametrize(
    ("model", "more"),
    [("threshold", {}), ("collapsing", {"collapse": 0.2}), ("recency", {"memory": 0.6})],
)
def test_thresholds(task, model, more):
    def log_odds(task, seen):
        evidence = oracle.evidence(task, seen, more.get("memory", 1))
        return (evidence - 2.5 + more.get("collapse", 0) * len(seen)) / 0.8

    found = each(log := people(task), model, {"bound": 2.5, "noise": 0.8} | more)
    assert found == pytest.approx(oracle.by_log_odds(log, log_odds))


@pytest.mark.parametrize(
    ("model", "held", "sizes"),
    [
        ("negative_binomial", {"mean": 3, "shape": 2.5}, stats.nbinom(2.5, 2.5 / 5.5, loc=1)),
        ("geometric", {"stop": 0.2}, stats.geom(0.2)),
        ("lognormal", {"size": 4, "spread": 0.6}, stats.lognorm(0.6, -0.5, 4)),
        ("combined", {"size": 4, "spread": 0.6}, stats.fisk(math.pi / 3**0.5 / 0.6, -0.5, 4)),
    ],
)
def test_sizes(model, held, sizes):
    log = Log(oracle.size_log(np.arange(1, 9)).trials.assign(task=0), None, [URNS])
    expected = np.diff([0, *sizes.cdf(np.arange(1, 8)), 1])
    found = each(log, Combined("totals") if model == "combined" else model, held)
    assert np.exp(found) == pytest.approx(expected)


def test_combined():
    costs = np.geomspace(0.002, 1, 19)
    policies = [meu.SequentialSolver().solve(PAIR.problem(4 * cost)) for cost in costs]

    def terms(seen):
        options, n, last = [option for option, _ in seen], len(seen), seen[-1][0]
        own, other = options.count(last), options.count(1 - last)
        switches = sum(a != b for a, b in zip(options, options[1:]))  # noqa: B905, RUF007
        run = next((i for i, x in enumerate(options[::-1]) if x != last), n)
        lead = math.log((own + 1) / (other + 1)) * (other > 0)
        mean = np.mean([x for option, x in seen if option == last])
        return {
            **{"first": n == 1, "second": n == 2, "even": n % 2 == 0, "fives": n % 5 == 0},
            **{"untried": other == 0, "equal": own == other, "caught_up": own >= other > 0},
            **{"ahead": max(lead, 0), "second_run": switches == 1, "round_run": run % 10 == 0},
            "behind": max(-lead, 0) * (switches == 1),
            "variety": len(set(seen)) > len(set(options)),
            "good_last": np.sign(seen[-1][1] - mean),
            "evidence": math.log1p(oracle.evidence(PAIR, seen)),
        }

    def log_odds(task, seen):
        plan, n = stats.fisk(math.pi / 3**0.5 / 0.7, -0.5, 9), len(seen)
        hazard = 1 - plan.sf(n) / (plan.sf(n - 1) if n > 1 else 1)
        return special.logit(hazard) + sum(weights[name] * x for name, x in terms(seen).items())

    log = simulate("lognormal", PAIR, people=1, trials=12, size=15, scored="option", stay=2, rng=0)
    weights = dict(zip(terms([(0, 4)]), np.linspace(-1, 1, 14), strict=True))
    held = {"size": 9, "spread": 0.7} | weights
    assert each(log, Combined("value"), held) == pytest.approx(oracle.by_log_odds(log, log_odds))

    class Index(Model):
        reads = ("break_even",)

        def stopping(self, p, at):
            return np.log(at.break_even(p))

    def highest_that_pays(task, seen):
        state = [(seen.count((i, x)), seen.count((i, 0))) for i, x in enumerate((4, 3))]
        return math.log(costs[max(sum(not x.should_stop(state) for x in policies) - 1, 0)])

    one = simulate("geometric", PAIR, people=1, trials=12, stop=1, min_size=4, rng=0)
    found = special.logit(np.exp(each(one, Index, None, min_size=4)))
    least = np.array([highest_that_pays(*x[:2]) for x in oracle.trials_of(one)])
    assert (least - 1e-9 <= found).all() and (found <= least + math.log(costs[1] / costs[0])).all()


def test_softmax_scores_every_action():
    log, policy = people(PAIR), meu.SequentialSolver().solve(PAIR.problem(0.08, risk=None))
    expected = []
    for _, seen, choice in oracle.trials_of(log):
        total = 0
        for n in range(len(seen) + 1):
            state = [(seen[:n].count((i, x)), seen[:n].count((i, 0))) for i, x in enumerate((4, 3))]
            weights = np.array(list(policy.action_values(state).values())) / 4 / 0.05
            weights[:2] += -1 if n else -np.inf
            total += special.log_softmax(weights)[2 + seen[n][0] if n < len(seen) else choice]
        expected.append(total)
    held = {"cost": 0.08, "temperature": 0.05, "baseline": -1, "stay": 0}
    assert each(log, "softmax", held, scored=["stop", "option", "choice"]) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("name", MODELS)
def test_a_model_simulates_what_it_scores(name):
    """Under the model that made them, stops less their chances have mean 0 at each size."""
    log = simulate(name, URNS, people=1, trials=1500, rng=0)
    truth = {x[5:]: log.trials[x][0] for x in log.trials if x.startswith("true_")}
    table = fit(log, name, fixed=truth).check(200)[1:-1]
    table = table[table["hazard_simulated"].between(0.01, 0.99)]
    chance = table["hazard_simulated"]
    errors = (table["hazard"] - chance) / np.sqrt(chance * (1 - chance) / table["reached"])
    assert len(errors) and errors.abs().max() < 4


def test_options_and_choices_are_recovered():
    true = {"stay": 1.5, "greed": 3.0, "choice_noise": 0.08}
    log = simulate(
        "geometric", PAIR, people=1, trials=400, scored=["option", "choice"], rng=0, **true
    )
    found = fit(log, "geometric", scored=["option", "choice"], level=0.999)
    row = found.table.loc[0]
    assert found.parameters == list(true) and row["decisions"] == len(log.draws) + len(log)
    assert all(row[f"{x}_low"] < true[x] < row[f"{x}_high"] for x in true)


@pytest.mark.parametrize(
    ("task", "given", "true", "exact"),
    [
        (URNS, {"prior": "fit"}, {"prior_mean": 0.7}, {"prior": [0.3, 0.7]}),
        (PAIR, {"risk": "fit"}, {"exponent": 0.5}, {"risk": meu.PowerUtility(0.5)}),
        (
            PAIR,
            {
                "prior": Fitted(
                    lambda a: meu.Beta(a, 1), a=Parameter(0.5, 4, "log", limits=(0.4, 5))
                )
            },
            {"a": 3},
            {"prior": meu.Beta(3, 1)},
        ),
    ],
)
def test_a_prior_or_a_risk_is_fitted(task, given, true, exact):
    held = {"cost_share": 0.02, "temperature": 0.01, "baseline": -2}
    scored = {"scored": ["stop", "choice"]}
    log = simulate("softmax", task, people=1, trials=300, rng=0, **held, **exact, **scored)
    at_truth = each(log, "softmax", held | true, **given, **scored)
    assert at_truth == pytest.approx(each(log, "softmax", held, **exact, **scored))
    row = fit(log, "softmax", fixed=held, level=0.999, **given, **scored).table.loc[0]
    [(name, value)] = true.items()
    assert 0.6 * value < row[f"{name}_low"] < value < row[f"{name}_high"] < 1.6 * value


def test_a_planned_prior_is_fitted():
    held = {"cost": 0.001, "sigma": 0.3, "lapse": 0.01}
    log = simulate("planned", PAIR, people=1, trials=60, prior=meu.Beta(3, 3), rng=0, **held)
    prior = Fitted(lambda a: meu.Beta(a, a), a=Parameter(1.5, 6, "log", limits=(1.5, 8)))
    assert fit(log, prior=prior, fixed=held).table["a"][0] == pytest.approx(3, rel=0.15)


def test_unknown_payoffs_are_those_of_score():
    held = {"cost": 0.05, "noise": 1e-6, "baseline": 0}
    log = simulate("optimal", PAIR, people=30, cost=0.05, min_size=1, rng=0)
    assert each(log, "sequential", held, payoffs="unknown") == pytest.approx(0, abs=1e-6)
    assert each(log, "sequential", held).min() < -10


def test_a_logs_own_horizon_and_switch_cost_hold():
    terms = {"cost": 0.02, "horizon": 7, "switch_cost": 0.05, "payoffs": "known"}
    log = simulate("optimal", PAIR, people=40, min_size=1, rng=0, **terms)
    found = each(log, "sequential", {"cost": 0.02, "noise": 1e-6, "baseline": 0})
    assert log.trials["sample_size"].max() == 7 and found == pytest.approx(0, abs=1e-6)


class Tiring(Model):
    parameters = {"slope": Parameter(-1, 1), "level": Parameter(-5, 1)}
    reads = ("trial",)

    def stopping(self, p, at):
        return p.level + p.slope * at.trial


def test_a_users_model_reads_a_column():
    log = simulate("geometric", people=2, rng=0)
    trials = log.trials
    odds = 0.1 * trials["trial"] - 2
    expected = odds - trials["sample_size"] * np.logaddexp(0, odds)
    assert each(log, Tiring, {"slope": 0.1, "level": -2}) == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"reads": ()}, "`reads` must list 'trial'"),
        ({"reads": ("mood",)}, "reads must name"),
        ({"reads": ("source",)}, "only numbers"),
        ({"parameters": {"slope": Parameter(-1, 1)}}, "no parameter 'level'"),
        ({"parameters": {"slope": (-1, 1)}}, "names to Parameter"),
        ({"stopping": lambda self, p, at: np.nan * p.level}, "gives NaN"),
    ],
)
def test_a_mistake_in_a_model_is_named(changes, message):
    with pytest.raises((AttributeError, TypeError, ValueError), match=message):
        fit(simulate("geometric", people=1, rng=0), type("Mine", (Tiring,), changes))


@pytest.mark.parametrize("arguments", [(2, 1), (0, 1, "log"), (0.1, 1, "logit"), (0, 1, "root")])
def test_a_bad_parameter(arguments):
    with pytest.raises(ValueError, match="must"):
        Parameter(*arguments)


@settings(max_examples=30)
@given(st.lists(st.floats(-115, 115), max_size=40), st.booleans())
def test_the_kernel_neither_overflows_nor_loses_digits(logs, stops):
    odds = np.exp(logs).reshape(-1, 1, 1)
    found = _core.trial_chances(odds, 1 + 0 * odds, np.array([0, len(logs)]), np.array([+stops]))
    expected = sum(logs[-1:]) * stops - np.logaddexp(0, logs).sum()
    assert found.item() == pytest.approx(expected, abs=1e-10)
