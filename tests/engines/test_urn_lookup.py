"""An episode with unseen payoffs looks ahead in compiled code, and must agree with its policy."""

import numpy as np
import pytest
from scipy import stats

import meu
from meu import Beta, Choice, Dirichlet, MeanPayoff, Option, Problem

LISTED = Dirichlet([0, 1], unseen=1, unseen_payoffs=[5, 7])
SMOOTH = Dirichlet(unseen=2, unseen_payoffs=stats.uniform(-2, 10))
MIXED = [Option(LISTED, cost=0.02), Option.sure(2), Option(Beta(2, 1), 4, 0)]
CASES = {
    "listed": Problem(LISTED, MeanPayoff(2), 0.02),
    "cost ties with gain": Problem(LISTED, MeanPayoff(2), 0.1),
    "rising cost": Problem(LISTED, MeanPayoff(2.2), meu.LinearCost(0.01, 0.01)),
    "risk": Problem(SMOOTH, MeanPayoff(2.5, meu.LossAverse(2)), 0.02),
    "alike": Choice([Option(LISTED)] * 2, 0.02),
    "switching": Choice(
        [Option(Dirichlet([1], None, 2, [0, 7])), Option(LISTED)], 0.02, switch_cost=0.05
    ),
    "mixed": Choice([*MIXED, Option(Dirichlet([0, 1, 7]))], 0.05),
}


@pytest.mark.parametrize("name", CASES)
def test_it_agrees_with_the_policy_which_it_seldom_asks(name, monkeypatch):
    problem, rng = CASES[name], np.random.default_rng(0)
    policy, is_choice = meu.MyopicSolver(horizon=7, runs=5).solve(problem), type(problem) is Choice
    beliefs = [x.belief for x in problem.options] if is_choice else [problem.belief]
    asked, read, answers = [], meu.Policy._at, []
    monkeypatch.setattr(meu.Policy, "_at", lambda *given: asked.append(1) or read(*given))
    for _ in range(30):
        episode = policy.start()
        for _ in range(7):
            last = {"last": episode.last} if is_choice else {}
            answers.append(episode.next_option)
            assert answers[-1] == policy.next_option(*episode.state, **last)
            option = int(rng.choice([i for i, x in enumerate(beliefs) if x]))
            payoffs = [0, 1] if isinstance(beliefs[option], Beta) else [0, 1, 7]
            is_smooth = beliefs[option] is SMOOTH
            episode.observe(rng.uniform(-2, 8) if is_smooth else int(rng.choice(payoffs)), option)
    assert set(answers) == {None, *(i for i, x in enumerate(beliefs) if x)}
    assert len(asked) - len(answers) < len(answers) / 10
