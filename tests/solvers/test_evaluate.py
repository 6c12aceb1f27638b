import functools
import math
import pickle

import pytest
from scipy import stats

import meu
from meu import Beta, Choice, Normal, Option, Problem, SequentialSolver, TakeOrLeave, evaluate

FLAT = Option(Beta(1, 1))
LOTTERY = Problem(Beta(1, 1), TakeOrLeave(4, 0, 3), 0.01)


def share_of_leads(state):
    first, second = ((1 + s) / (2 + s + f) for s, f in state)
    return [first / (first + second), second / (first + second)]


@pytest.mark.parametrize("rates", [None, (0.3, 0.8)])
def test_a_rule_that_tosses_coins(rates):
    problem = Choice([FLAT, FLAT], 0.02, switch_cost=0.1, population=9, discount=0.9)

    @functools.cache
    def value(state, last):
        total = 0
        for arm, share in enumerate(share_of_leads(state) if sum(map(sum, state)) < 9 else ()):
            s, f = state[arm]
            p = rates[arm] if rates else (1 + s) / (2 + s + f)
            up, down = ((*state[:arm], x, *state[arm + 1 :]) for x in ((s + 1, f), (s, f + 1)))
            cost = 0 if rates else 0.02 + 0.1 * (last not in (None, arm))
            total += share * (p - cost + 0.9 * (p * value(up, arm) + (1 - p) * value(down, arm)))
        return total

    found = evaluate(problem, share_of_leads)
    assert (found.earnings(rates).reward if rates else found) == pytest.approx(
        value(((0, 0), (0, 0)), None), abs=1e-13
    )


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        (LOTTERY, {}),
        (LOTTERY.with_changes(setup_cost=0.01, look_cost=0.002), {"looks": [3, 5, 9]}),
        (Problem(Beta(2, 1), meu.QuadraticLoss(), 0.002), {}),
        (Problem(Beta(1, 19), TakeOrLeave(-20, 0, -1), 1, population=40, draws_pay=False), {}),
        (Problem(meu.Dirichlet([0, 1, 5]), meu.MeanPayoff(2), 0.02), {"horizon": 6}),
        (Choice([FLAT, Option.sure(0.5), FLAT], 0.01, switch_cost=0.004), {"horizon": 6}),
        (Choice({"a": FLAT, "b": FLAT}, 0.002), {"horizon": 8, "looks": 2}),
        (Choice([FLAT] * 3, 0, population=6), {}),
        (
            meu.HypothesisTest(
                stats.bernoulli(0.3), stats.bernoulli(0.7), type1_loss=9, type2_loss=5, cost=0.1
            ),
            {"horizon": 9},
        ),
        (
            meu.StoppingProblem.from_arrays([[0.5, 0.3, 0.2]] * 3, [1, 2, 5], 0.2, 0.95, 0, 1),
            {"horizon": 5},
        ),
    ],
)
def test_the_optimal_rule_has_its_value(problem, settings):
    policy = SequentialSolver(**settings).solve(problem)
    for rule in policy, lambda state: policy.best_actions(*state)[0]:
        if rule is policy or not getattr(problem, "switch_cost", 0):
            assert evaluate(problem, rule, **settings) == pytest.approx(policy.value, abs=1e-9)


def test_a_fixed_sample_has_its_value():
    design = meu.FixedSampleSolver().solve(LOTTERY)
    found = evaluate(LOTTERY, lambda s, f: "draw" if s + f < design.n else "stop")
    assert found.value == pytest.approx(design.value, abs=1e-13)
    assert found.approximation is None and found.outcomes().sample_sizes[-1] == pytest.approx(1)
    assert evaluate(LOTTERY, lambda state: "draw", design.n) == pytest.approx(design.value)


def test_acts_that_are_not_the_best():
    rule = {(0, 0): "draw", (1, 0): {"take": 0.25, "leave": 0.75}, (0, 1): "take"}.__getitem__
    found = evaluate(LOTTERY, rule)
    assert found == pytest.approx(0.5 * (0.25 * 8 / 3 + 0.75 * 3) + 0.5 * 4 / 3 - 0.01)
    assert found.outcomes(0.2).choices == pytest.approx({"take": 0.85, "leave": 0.15})
    assert pickle.loads(pickle.dumps(found)).outcomes(1).choices["take"] == 0.25


def test_the_option_last_drawn():
    problem = Choice({"a": FLAT, "b": Option(Beta(1, 3))}, 0, switch_cost=1, population=4)
    found = evaluate(problem, lambda state, last: "b" if last == "a" else "a")
    assert found == pytest.approx(2 * 0.5 + 2 * 0.25 - 3)


def test_a_rule_that_never_stops():
    problem = Choice([FLAT, Option.sure(0.6)], 0, population=math.inf, discount=0.9)
    assert evaluate(problem, lambda state: 0) == pytest.approx(5, abs=1e-9)
    until_a_failure = evaluate(problem, lambda state: int(state[0][1] > 0))
    expected = sum(0.9**n * (1 / (n + 2) + 0.6 * n / (n + 1)) for n in range(400))
    assert until_a_failure == pytest.approx(expected, abs=1e-9)


def test_a_state_with_unseen_payoffs_is_the_payoffs_drawn():
    belief = meu.Dirichlet([0], [1], unseen=1, unseen_payoffs=[4])
    problem = Problem(belief, meu.MeanPayoff(1), 0.01)
    found = evaluate(problem, lambda drawn: "take" if 4 in drawn else "leave" if drawn else "draw")
    assert found == pytest.approx(0.5 * 8 / 3 + 0.5 - 0.01)


def test_continuous_outcomes_state_their_error():
    problem = Problem(Normal(0, 1, 2), meu.MeanPayoff(0), 0.01)
    found = evaluate(problem, lambda n, mean: "draw" if n < 3 else "take" if mean > 1 else "leave")
    sd = math.sqrt(1 + 4 / 3)
    exact = stats.norm.pdf(1 / sd) / sd - 0.03
    assert abs(found - exact) <= found.approximation.error < 0.01
    assert "approximate" in repr(found)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("pull", r"state \(\(0, 0\).*must be one of"),
        (True, "could mean"),
        ({0: 0.5, 1: 0.4}, "sum to 1"),
        ({0: 1.5, 1: -0.5}, "at least 0"),
        ([0.5, 0.5], "one for each option"),
        ([0.5, 0.25, 0.25], "sure option"),
    ],
)
def test_bad_answers(answer, message):
    with pytest.raises(ValueError, match=message):
        evaluate(Choice([FLAT, FLAT, Option.sure(0.5)], 0, population=3), lambda state: answer)


def test_refusals():
    with pytest.raises(TypeError, match="rule must be a function"):
        evaluate(LOTTERY, "draw")
    with pytest.raises(meu.ProblemTooLarge, match="horizon"):
        evaluate(Choice([FLAT] * 3, 0, population=10**5), lambda state: [0.5, 0.25, 0.25])
    with pytest.raises(TypeError, match="population"):
        evaluate(LOTTERY, lambda state: None).earnings(0.5)
