"""A small problem for every kind of policy, with the outcomes that its draws can have."""

import functools
from typing import Any, NamedTuple

from scipy import stats

import meu
from meu import Beta, Choice, Dirichlet, Grid, Normal, Option, Problem

BINARY, PAYOFFS, REALS = (1, 0), (0.0, 1.0, 5.0), (-1.5, -0.2, 0.1, 0.4, 2.0)
TAKE = meu.TakeOrLeave(4, 0, 3)
URN = Dirichlet(PAYOFFS)
UNSEEN = Dirichlet([0, 1], unseen=1, unseen_payoffs=[5, 7])
RATES = Grid([0.2, 0.5, 0.8], [0.3, 0.4, 0.3])
SIGNALS = meu.Finite(
    [0.5, 0.5], [[0.4, 0.2, 0.25, 0.15], [0.2, 0.1, 0.25, 0.45]], outcomes=list("wxyz")
)


class Case(NamedTuple):
    problem: Any
    outcomes: Any  # for every option, or by option; None for a stopping problem
    settings: dict = {}  # noqa: RUF012


def walk(n, x):
    return [(0.5, x - 1), (0.5, x + 1)]


def height(n, x):
    return min(max(x, 0), 3) * 0.8**n - 0.01 * n


def ceiling(n, x):
    return 3 * 0.8**n - 0.01 * n


def chain(**more):
    steps = [[0.5, 0.5, 0], [0.3, 0.3, 0.4], [0, 0.6, 0.4]]
    return meu.StoppingProblem.from_arrays(steps, [0, 1, 3], costs=0.3, **more)


def pair(cost=0.01, **more):
    return Choice(
        [Option(Beta(1, 1), name="a"), Option(Beta(2, 1), 0, 1.5, name="b")], cost, **more
    )


def wide(**more):
    return Choice([Option(Beta(1, 1)), Option(Beta(1, 2)), Option(RATES)], 0.03, **more)


def urns(**more):
    return Choice([Option(URN), Option(Beta(1, 1), 4, 0)], 0.1, **more)


def normals(**more):
    return Choice([Option(Normal(0, 1, 1)), Option(Normal(0.2, 0.7, 1.5))], 0.03, **more)


def hypotheses(h0, h1):
    return meu.HypothesisTest(h0, h1, type1_loss=20, type2_loss=25, cost=0.5)


CASES = {
    "beta": Case(Problem(Beta(1, 1), TAKE, 0.01), BINARY),
    "beta, capped": Case(Problem(Beta(1, 1), meu.QuadraticLoss(), 0.002), BINARY, {"horizon": 6}),
    "grid": Case(Problem(RATES, meu.TakeOrLeave(1, -1), 0.01), BINARY),
    "finite": Case(Problem(SIGNALS, meu.UtilityMatrix([[1, 0], [0, 1]]), 0.02), tuple("wxyz")),
    "dirichlet": Case(Problem(URN, meu.MeanPayoff(2), 0.03), PAYOFFS),
    "two payoffs": Case(Problem(Dirichlet([0, 4]), meu.MeanPayoff(2.2), 0.02), (0, 4)),
    "unseen": Case(Problem(UNSEEN, meu.MeanPayoff(2), 0.1), (0, 1, 5, 7), {"lookahead": 1}),
    "normal estimate": Case(Problem(Normal(0, 1, 1), meu.QuadraticLoss(), 0.03), REALS),
    "normal payoff": Case(Problem(Normal(0, 1, 2), meu.MeanPayoff(0.1), 0.005), REALS),
    "single normal": Case(Choice([Option.sure(0.1), Option(Normal(0, 1, 2))], 0.01), REALS),
    "normal pair": Case(normals(), REALS),
    "normal pair, switching": Case(normals(switch_cost=0.02), REALS),
    "sure": Case(Choice([Option.sure(1), Option.sure(2)], 0.1), ()),
    "single": Case(Choice([Option.sure(3), Option(Beta(1, 1), 4, 0)], 0.01), BINARY),
    "pair": Case(pair(), BINARY),
    "pair, switching": Case(pair(switch_cost=0.01), BINARY, {"horizon": 9}),
    "pair, listed costs": Case(pair([0.01, 0.2, 0.001, 0.001, 0.05, 0, 0.01]), BINARY),
    "normal, listed costs": Case(
        Problem(Normal(0, 1, 1), meu.QuadraticLoss(), [0.1, 0.3, 0.001, 0.2, 0.01]), REALS
    ),
    "pair of payoffs": Case(Choice([Option(Dirichlet([0, 4]))] * 2, 0.05), (0, 4)),
    "wide": Case(wide(), BINARY),
    "wide, switching": Case(wide(switch_cost=0.01), BINARY, {"horizon": 7}),
    "batch": Case(pair(), BINARY, {"lookahead": 1, "batch": True}),
    "single urn": Case(Choice([Option(URN), Option.sure(2)], 0.03), PAYOFFS),
    "urns": Case(urns(), {0: PAYOFFS, 1: BINARY}),
    "urns, switching": Case(urns(switch_cost=0.05), {0: PAYOFFS, 1: BINARY}, {"horizon": 7}),
    "unseen choice": Case(
        Choice([Option(UNSEEN), Option(URN), Option.sure(2)], 0.1), PAYOFFS, {"lookahead": 1}
    ),
    "functions": Case(meu.StoppingProblem(0, walk, height), None, {"horizon": 9}),
    "functions, uncapped": Case(meu.StoppingProblem(0, walk, height, upper_bound=ceiling), None),
    "chain": Case(chain(), None),
    "named chain": Case(chain(states=["low", "mid", "top"]), None, {"horizon": 8}),
    "discrete test": Case(hypotheses(stats.bernoulli(0.3), stats.bernoulli(0.6)), BINARY),
    "normal test": Case(hypotheses(stats.norm(0, 1), stats.norm(0.8, 1)), REALS, {"tol": 1e-3}),
}
for _name in (
    *("beta", "grid", "finite", "dirichlet", "normal payoff", "normal pair", "single"),
    *("pair, switching", "wide", "urns", "functions, uncapped", "named chain"),
):
    _case = CASES[_name]
    CASES[f"{_name}, myopic"] = _case._replace(settings=_case.settings | {"lookahead": 2})


def solve(name, **more):
    problem, _, settings = CASES[name]
    settings = settings | more
    if "lookahead" in settings:
        return meu.MyopicSolver(**settings, runs=50).solve(problem)
    return meu.SequentialSolver(**settings).solve(problem)


solved = functools.cache(solve)


def moves(name, episode):
    """Every (outcome, option) that can come next."""
    problem, outcomes, _ = CASES[name]
    if episode.n == episode.policy.horizon:
        return []
    if isinstance(problem, Choice):
        drawable = [x for x, y in zip(problem.labels, problem.options, strict=True) if y.belief]
        by_option = outcomes if isinstance(outcomes, dict) else dict.fromkeys(drawable, outcomes)
        return [(outcome, option) for option in drawable for outcome in by_option[option]]
    if outcomes is None:
        state = episode.state[1]
        if name.startswith("functions"):
            outcomes = state - 1, state + 1
        else:
            place = problem.states.index(state)
            outcomes = problem.states[max(place - 1, 0) : place + 2]
    return [(outcome, None) for outcome in outcomes]
