"""Results print as the same small table in a terminal and in a notebook."""

from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

import meu
from meu import behavior

NAME = "<b>$4 & $0\x1b[2J"
PROBLEM = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(4, 0, 3), 0.01)
OPTIONS = [meu.Option(meu.Beta(1, 1), name=NAME), meu.Option(meu.Beta(1, 1))]
CHOICE = meu.Choice(OPTIONS, 0.02)
TABLE = meu.DecisionTable([[1, 0], [0, 1]], [0.5, 0.5], [NAME, "other"], ["s", NAME])
EXPERIMENT = meu.Experiment([[0.9, 0.1], [0.1, 0.9]], 0.1, [NAME, "other"], NAME)
FIXED, SEQUENTIAL = meu.FixedSampleSolver(), meu.SequentialSolver()


def episode():
    run = SEQUENTIAL.solve(CHOICE).start()
    run.observe(1, NAME)
    return run


def wald():
    return meu.wald_sprt(stats.norm(0), stats.norm(1), 0.05, 0.05)


def log():
    return behavior.simulate(people=2, rng=0)


WITH_NAMES = {
    "table": lambda: TABLE,
    "experiment": lambda: EXPERIMENT,
    "evaluation": lambda: TABLE.evaluate(EXPERIMENT),
    "best experiment": lambda: TABLE.best_experiment([EXPERIMENT]),
    "episode": episode,
}
RESULTS = WITH_NAMES | {
    "design": lambda: FIXED.solve(PROBLEM),
    "policy": lambda: SEQUENTIAL.solve(PROBLEM),
    "choice design": lambda: FIXED.solve(CHOICE),
    "choice policy": lambda: SEQUENTIAL.solve(CHOICE),
    "outcomes": lambda: SEQUENTIAL.solve(CHOICE).outcomes(),
    "surface": lambda: FIXED.solve_grid(meu.QuadraticLoss(), [1, 5], 1, [[1e-3], [1e-4]]),
    "surface of one": lambda: FIXED.solve_grid(meu.QuadraticLoss(), 1, 1, 1e-3),
    "large surface": lambda: FIXED.solve_grid(meu.QuadraticLoss(), range(1, 99), 1, 1e-3),
    "choice surface": lambda: FIXED.solve_choice_costs(OPTIONS, [0.01, 0.02]),
    "row of priors": lambda: meu.DecisionTable([[3, 1], [4, 2]], [[0.9, 0.1], [0.1, 0.9]]),
    "large table": lambda: meu.DecisionTable(np.eye(200), np.full(200, 1 / 200)),
    "admissibility": lambda: TABLE.admissibility("other"),
    "monotone": lambda: meu.check_monotone(PROBLEM, 20),
    "bounded": lambda: meu.bounded_values(PROBLEM, [1, 5]),
    "arrays": lambda: meu.to_discrete_dp(PROBLEM, 3),
    "test": wald,
    "characteristic": lambda: wald().operating_characteristic(stats.norm(0.5)),
    "log": log,
    "scores": lambda: behavior.score(log(), cost=0.5),
    "fit": lambda: behavior.fit(log()),
}


@pytest.mark.parametrize("name", RESULTS)
def test_text_and_html_say_the_same(name):
    result = RESULTS[name]()
    text, page = repr(result), ElementTree.fromstring(result._repr_html_())
    assert " ".join(page.itertext()).split() == text.split()
    assert page.findall("table/tbody/tr/td")
    assert 2 <= len(text.splitlines()) <= 42


@pytest.mark.parametrize("name", WITH_NAMES)
def test_users_text_stays_text(name):
    result = WITH_NAMES[name]()
    assert "<b>$4 & $0\\x1b[2J" in repr(result)
    assert "&lt;b&gt;$4 &amp; $0" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    assert "\x1b" not in repr(result) + result._repr_html_()


def test_an_approximation_is_shown():
    assert "approximate: quadrature" in wald()._repr_html_()


def test_large_sums_print_in_full():
    assert "12345679" in repr(meu.DecisionTable([[12_345_678.9]], [1]))


def test_an_error_about_a_table_is_one_line():
    with pytest.raises(TypeError, match=r"got Decision table[^\n]*\Z"):
        SEQUENTIAL.solve(TABLE)
