"""An exported module's episode, under Node, says what the Python episode says."""

import gzip
import json
import random
import shutil
import subprocess
from pathlib import Path

import episode_cases
import pytest
from episode_cases import BINARY, PAYOFFS, RATES, REALS, TAKE, URN, Case, chain, hypotheses, pair
from scipy import stats

import meu
from meu import Beta, Choice, Normal, Option, Problem
from meu.cli import main

REPLAY = Path(__file__).parent.parent / "support" / "replay.mjs"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")

ODD = ["</script><!--", "a\u2028b\u2029", "__proto__", "constructor", "\"'`${x}\\\n", "é\U0001f3b2"]
STATES, LEVELS = range(-5, 6), ("low", "mid", "top")
DRAWS = (-1, 0, 0.2, 0.5, 0.9, 1, 2, 3, 5)
WITHIN_BATCH = "the table has no action values within a chosen batch"
STUDY = {"setup_cost": 0.01, "look_cost": 0.005}
GAPS = meu.Finite([0.3, 0.7], [[0.6, 0, 0.4], [0.2, 0.8, 0]], outcomes=ODD[:3])


class Weather(meu.Belief):
    """Its statistic does not tell the number of draws, and snow only follows rain."""

    empty = 0

    def add(self, state, outcome):
        return outcome

    def predictive_nodes(self, state):
        return (0, 1, 5), (0.7, 0.3, 0) if state == 0 else (0.1, 0.6, 0.3)


class Drizzle(Weather):
    continuous = True


def normal(cost=0.005, **more):
    return Problem(Normal(0, 1, 2), meu.MeanPayoff(0.1), cost, **more)


def coins():
    return hypotheses(stats.bernoulli(0.3), stats.bernoulli(0.6))


def means():
    return hypotheses(stats.norm(0, 1), stats.norm(0.8, 1))


def tuples(n, state):
    """It ends early on the left."""
    return [(0.5, ("at", state[1] + step)) for step in (-1, 1)] * (n < 4 and state[1] > -2)


CASES = {
    name: case._replace(outcomes=LEVELS if "named" in name else STATES)
    if case.outcomes is None
    else case
    for name, case in episode_cases.CASES.items()
    if "unseen" not in name
} | {
    "report": Case(Problem(Beta(1, 1), meu.LogScore(), 0.03), BINARY),
    "listed estimates": Case(Problem(RATES, meu.AbsoluteLoss(acts=[0.25, 1.0]), 0.01), BINARY),
    "sure rates": Case(Problem(meu.Grid([0, 1]), TAKE, 0.01), BINARY),
    "odd outcomes": Case(
        Problem(GAPS, meu.UtilityMatrix([[1, 0], [0, 1]], ODD[2:4]), 0.02), (*ODD[:3], 1)
    ),
    "odd options": Case(
        Choice(
            [Option(Beta(1, 1), name=x) for x in ODD[:3]] + [Option.sure(0.5, name=ODD[4])], 0.02
        ),
        BINARY,
        {"horizon": 4},
    ),
    "lot": Case(Problem(meu.Lot(6, Beta(1, 1)), meu.QuadraticLoss(), 0.1), BINARY),
    "lots": Case(Choice([Option(meu.Lot(2, [1, 0, 1])), Option(Beta(1, 1))], 0.01), BINARY),
    "looks": Case(Problem(Beta(1, 1), TAKE, 0.005, **STUDY), BINARY, {"looks": 3}),
    "listed looks": Case(pair(0.002, switch_cost=0.001), BINARY, {"looks": [1, 3]}),
    "best looks": Case(Problem(Beta(1, 1), TAKE, 0.005, **STUDY), BINARY, {"looks": "best"}),
    "pair, best looks": Case(pair(0.001, look_cost=0.01), BINARY, {"looks": "best", "horizon": 8}),
    "population": Case(Problem(URN, meu.MeanPayoff(2), 0.03, population=6), PAYOFFS),
    "bandit": Case(pair(0, population=12, discount=0.9, switch_cost=0.01), BINARY),
    "endless bandit": Case(pair(0, population=float("inf"), discount=0.1), BINARY),
    "own": Case(Problem(Weather(), meu.MeanPayoff(0.9), 0.01), PAYOFFS, {"horizon": 6}),
    "own option": Case(Choice([Option(Weather()), Option(URN)], 0.01), PAYOFFS, {"horizon": 4}),
    "normal, tied": Case(Problem(Normal(0, 1, 2), meu.MeanPayoff(0), 0.01), (-1, 1)),
    "single normal, tied": Case(Choice([Option.sure(0), Option(Normal(0, 1, 2))], 0.01), (-1, 1)),
    "normal pair, tied": Case(Choice([Option(Normal(0, 1, 1))] * 2, 0.03), (-1, 1)),
    "normal report": Case(Problem(Normal(0, 1, 1), meu.LogScore(), 0.1), REALS),
    "normal, looks": Case(normal(), REALS, {"looks": 3, "horizon": 9}),
    "normal, best looks": Case(normal(**STUDY), REALS, {"looks": "best", "horizon": 2}),
    "normal, risk": Case(
        Problem(Normal(0.5, 1, 1), meu.MeanPayoff(0.1, meu.LossAverse(2)), 0.02),
        REALS,
        {"horizon": 2},
    ),
    "chain, looks": Case(chain(), STATES, {"looks": 2, "horizon": 6}),
    "chain, forced": Case(chain(min_samples=2, discount=0.9), STATES),
    "tuples": Case(
        meu.StoppingProblem(("at", 0), tuples, lambda n, state: abs(state[1]) - 0.1 * n),
        [("at", x) for x in range(-4, 5)],
    ),
    "test, looks": Case(coins(), BINARY, {"looks": 3, "horizon": 9}),
    "test, best looks": Case(
        meu.HypothesisTest(
            stats.bernoulli(0.3),
            stats.bernoulli(0.6),
            type1_loss=20,
            type2_loss=25,
            cost=0.2,
            look_cost=1,
        ),
        BINARY,
        {"looks": "best", "horizon": 9},
    ),
    "normal test, looks": Case(means(), REALS, {"looks": 2, "horizon": 4}),
}
WALD = {
    "shifted": (stats.expon(0, 1), stats.expon(0.2, 2)),
    "shapes": (stats.gamma(2), stats.beta(1, 2, scale=4)),
    "counts": (stats.poisson(1), stats.poisson(2)),
    "bounded": (stats.binom(2, 0.5), stats.poisson(1.5)),
}


def solve(problem, **settings):
    if "lookahead" in settings:
        return meu.MyopicSolver(**settings, runs=50).solve(problem)
    return meu.SequentialSolver(**settings).solve(problem)


def replay(module, walks, has_values=False):
    asked = json.dumps({"module": str(module), "hasValues": has_values, "walks": walks})
    return json.loads(subprocess.check_output(["node", REPLAY], input=asked.encode(), timeout=60))


def seen(episode, has_values, is_refused=False):
    policy, values = episode.policy, None
    decision = "report" if policy.actions[0] == "report" else episode.decision
    if has_values:
        values = {
            x if isinstance(x, str) else f"{x:g}": y for x, y in episode.action_values.items()
        }
        is_within_batch = policy.looks == "best" and len(values) == 1
        values = WITHIN_BATCH if is_within_batch else pytest.approx(values, abs=1e-8)
    return {
        "error": is_refused,
        "n": episode.n,
        "last": episode.last,
        "stops": episode.should_stop(),
        "nextOption": episode.next_option,
        "nextBatch": episode.next_batch,
        "decision": pytest.approx(decision, abs=1e-12) if isinstance(decision, float) else decision,
        "values": values,
    }


def hold_against_python(policy, outcomes, module, up_to, has_values, count=24):
    """Half of the walks take the rule's own options. All go on where it stops, and try some draws
    that cannot occur, which both must refuse."""
    rng, walks, wanted, problem = random.Random(0), [], [], policy.problem
    options = [None]
    if isinstance(problem, Choice):
        options = [x for x, y in zip(problem.labels, problem.options, strict=True) if y.belief]
    for i in range(count):
        episode = policy.start()
        walks.append([])
        wanted.append([seen(episode, has_values)])
        while options and episode.n < up_to and len(walks[-1]) < 8 * up_to:
            follows = i % 2 and options != [None] and not episode.should_stop()
            option = episode.next_option if follows else rng.choice(options)
            possible = outcomes[option] if isinstance(outcomes, dict) else outcomes
            outcome = rng.choice(possible if rng.random() < 0.95 else ["1", None])
            walks[-1].append((outcome, option))
            try:
                episode.observe(outcome, option)
            except (TypeError, ValueError):
                wanted[-1].append(seen(episode, has_values, True))
            else:
                wanted[-1].append(seen(episode, has_values))
    for walk, found, steps in zip(walks, replay(module, walks, has_values), wanted, strict=True):
        assert [x | {"error": x["error"] is not None} for x in found] == steps, walk


@needs_node
@pytest.mark.parametrize("name", CASES)
def test_it_agrees_with_python(name, tmp_path):
    problem, outcomes, settings = CASES[name]
    policy, has_values = solve(problem, **settings), not ("normal" in name or "test" in name)
    up_to = 5 if name.startswith(("wide", "urns", "endless")) else 8
    policy.export(tmp_path / "rule.mjs", up_to, action_values=has_values)
    hold_against_python(policy, outcomes, tmp_path / "rule.mjs", up_to, has_values)


@needs_node
@pytest.mark.parametrize("name", WALD)
def test_likelihood_ratios_at_and_past_the_ends_of_a_support(name, tmp_path):
    policy = meu.wald_sprt(*WALD[name], 0.05, 0.1)
    policy.export(tmp_path / "rule.mjs")
    hold_against_python(policy, DRAWS, tmp_path / "rule.mjs", 8, False)


@needs_node
@pytest.mark.parametrize("stages", [None, 2])
def test_a_test_whose_decision_changes_with_the_look(stages, tmp_path):
    coins = stats.bernoulli(0.1), stats.bernoulli(0.6)
    policy = meu.optimal_test(*coins, 0.05, 0.2, stages=stages, horizon=8)
    policy.export(tmp_path / "rule.mjs")
    hold_against_python(policy, BINARY, tmp_path / "rule.mjs", policy.horizon, False)


@needs_node
def test_an_optimal_test(tmp_path):
    policy = meu.optimal_test(stats.bernoulli(0.2), stats.bernoulli(0.8), 0.1, 0.1, horizon=8)
    policy.export(tmp_path / "rule.mjs")
    hold_against_python(policy, BINARY, tmp_path / "rule.mjs", 8, False)


@needs_node
@pytest.mark.parametrize("name", ["chain", "chain, forced", "discrete test"])
def test_a_rule_that_repeats_has_no_last_draw(name, tmp_path):
    policy = solve(CASES[name].problem)
    policy.export(tmp_path / "rule.mjs")
    outcomes = BINARY if "test" in name else (0, 1, 2)
    hold_against_python(policy, outcomes, tmp_path / "rule.mjs", 100, False, 4)


@needs_node
@pytest.mark.parametrize("name", ["beta", "pair", "normal payoff", "normal pair", "discrete test"])
def test_it_throws_past_the_table(name, tmp_path):
    problem, outcomes, _ = CASES[name]
    solve(problem).export(tmp_path / "rule.mjs", 2)
    ((*_, before, after),) = replay(tmp_path / "rule.mjs", [[(outcomes[0], 0)] * 3])
    assert (before.pop("error"), before["n"]) == (None, 2)
    assert after.pop("error").startswith("RangeError: draw 3 is past the exported table")
    assert after == before


@needs_node
def test_two_options_to_fifty_draws_are_small(tmp_path):
    boxes = [Option(Beta(1, 1), 4, 0), Option(Beta(1, 1), 3, 0)]
    policy = solve(Choice(boxes, 0.002, switch_cost=0.001), horizon=50)
    policy.export(tmp_path / "rule.mjs")
    assert len(gzip.compress((tmp_path / "rule.mjs").read_bytes(), 6)) < 300_000
    hold_against_python(policy, BINARY, tmp_path / "rule.mjs", 50, False, 60)


@needs_node
def test_a_loaded_policy_exports_too(tmp_path):
    problem, outcomes, settings = CASES["own"]
    (policy := solve(problem, **settings)).save(tmp_path / "rule.meu")
    meu.load(tmp_path / "rule.meu").export(tmp_path / "rule.mjs", 6, action_values=True)
    hold_against_python(policy, outcomes, tmp_path / "rule.mjs", 6, True)


@needs_node
def test_action_values_that_were_left_out_throw(tmp_path):
    solve(CASES["beta"].problem).export(tmp_path / "rule.mjs", 2)
    script = "import('./rule.mjs').then(rule => rule.start().actionValues)"
    ran = subprocess.run(["node", "-e", script], cwd=tmp_path, capture_output=True, text=True)
    assert "Error: this rule was exported without action_values=True" in ran.stderr


def test_names_cannot_end_a_script_element(tmp_path):
    solve(Choice([Option.sure(i, name=x) for i, x in enumerate(ODD)], 0.1)).export(
        tmp_path / "rule.js"
    )
    text = (tmp_path / "rule.js").read_bytes().decode("ascii")
    assert "</" not in text and "<!" not in text
    assert json.loads(text.rpartition("const TABLE = ")[2][:-2])["actions"] == [
        f"choose {x}" for x in ODD
    ]


def listed(acts):
    return Problem(Beta(1, 1), meu.CustomUtility(lambda act, rate: 0, acts, breakpoints=[]), 0.1)


REFUSED = {
    "list the payoffs": (Problem(episode_cases.UNSEEN, meu.MeanPayoff(2), 0.1), False),
    "cannot be listed": (Choice([Option(Normal(0, 1, 1)), Option(Beta(1, 1))], 0.1), False),
    "is continuous": (Problem(Drizzle(), meu.MeanPayoff(0.9), 0.01), False),
    "no formula": (hypotheses(stats.t(3), stats.t(3, 1)), False),
    "export without them": (normal(), True),
    "read alike": (listed([1, "1"]), True),
    "cannot hold": (meu.StoppingProblem(0, lambda n, x: [(1, 2**60)], lambda n, x: n), False),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_has_no_table_is_refused_and_the_old_file_stays(reason, tmp_path):
    (problem, has_values), path = REFUSED[reason], tmp_path / "rule.js"
    policy = solve(problem, horizon=2, lookahead=1)
    path.write_text("old")
    with pytest.raises((TypeError, ValueError), match=reason):
        policy.export(path, 2, action_values=has_values)
    assert path.read_text() == "old"


def test_limits_and_arguments(tmp_path):
    policy = solve(pair())
    with pytest.raises(meu.ProblemTooLarge, match="set up_to to at most"):
        policy.export(tmp_path / "rule.js", 1000)
    with pytest.raises(ValueError, match=r"action_values are for a \.js"):
        policy.export(tmp_path / "rule.csv", action_values=True)
    assert not list(tmp_path.iterdir())


def test_the_command_writes_the_same_module(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = "solve --belief beta:1,1 --utility take-or-leave:4,0,3 --cost 0.01 --action-values"
    assert main([*command.split(), "--export", "rule.js", "--up-to", "9"]) == 0
    solve(CASES["beta"].problem).export("same.js", 9, action_values=True)
    assert Path("rule.js").read_bytes() == Path("same.js").read_bytes()
    assert main([*command.split(), "--export", "rule.csv"]) != 0
    assert "--action-values goes with" in capsys.readouterr().err
