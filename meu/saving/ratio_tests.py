"""The cut-offs of sequential tests."""

import math
from typing import Any

import numpy as np

from meu.policies.ratio_tests.base import RatioTest
from meu.policies.ratio_tests.bayes import BayesTest
from meu.policies.ratio_tests.wald import WaldTest
from meu.ratios.hypothesis import pair
from meu.ratios.optimum import log_odds
from meu.ratios.walk import CutOffs
from meu.saving import problems
from meu.saving.container import Tree
from meu.saving.fields import Fields, require
from meu.saving.summary import read_approximation, unsolved, write_approximation
from meu.settings import Settings

_WIDEST = 1e4  # log odds; no two doubles have a ratio near e to this power
_MOST_NODES = 2**22


def write_cut_offs(test: RatioTest) -> Tree:
    return {
        "lower": test._lower,
        "upper": test._upper,
        "middle": test._middle,
        "tie": test._tie,
        **{name: getattr(test, name) for name in test.MEASURES},
        "errors": test.errors,
    }


def _read_cut_offs(test: RatioTest, saved: Fields, settings: Settings) -> None:
    stages = 1 if settings.horizon is None else settings.horizon + 1
    lower = saved.array("lower", "float64", None, low=-_WIDEST, high=_WIDEST)
    upper = saved.array("upper", "float64", len(lower), low=-_WIDEST, high=_WIDEST)
    require(1 <= len(lower) <= stages and (lower <= upper).all(), "cut-offs must be ranges")
    require(settings.horizon is None or lower[-1] == upper[-1], "the last stage must stop")
    errors = saved.part("errors")
    test._set(
        horizon=settings.horizon,
        _tol=settings.tol,
        _middle=saved.number("middle", -_WIDEST, _WIDEST),
        _tie=saved.number("tie", 0, 1),
        _errors={name: errors.number(name, 0) for name in errors.tree},
    )
    test._record(CutOffs(lower, upper), np.array([saved.number(x, 0) for x in test.MEASURES]))


def write_bayes(test: BayesTest) -> Tree:
    return write_cut_offs(test) | {"nodes": test._nodes}


def read_bayes(saved: Fields, problem: Any, settings: Settings) -> BayesTest:
    test = unsolved(BayesTest, saved, problem, settings)
    nodes = saved.count("nodes", 1, _MOST_NODES)
    test._set(hypotheses=problem.hypotheses, prior=problem.prior, risk=-test.value, _nodes=nodes)
    _read_cut_offs(test, saved, settings)
    return test


def describe_wald(test: WaldTest) -> Tree:
    h0, h1 = map(problems.describe, test.hypotheses)
    rates = {"alpha": test.alpha, "beta": test.beta, "prior": test.prior}
    return {"kind": "wald-sprt", "h0": h0, "h1": h1, **rates}


def write_wald(test: WaldTest) -> Tree:
    """Format 1 has `middle` at the prior, so a cut that has moved from there has its own key."""
    start = log_odds(test.prior)
    moved = {} if _is_at_prior(test) else {"middle": start, "final": test._middle}
    return write_cut_offs(test) | write_approximation(test) | moved


def _is_at_prior(test: WaldTest) -> bool:
    return math.isclose(test._middle, log_odds(test.prior), rel_tol=1e-14, abs_tol=1e-14)


def read_wald(saved: Fields, asked: Fields, settings: Settings) -> WaldTest:
    test = object.__new__(WaldTest)
    test._set(
        hypotheses=pair(problems.build(asked["h0"]), problems.build(asked["h1"])),
        approximation=read_approximation(saved),
        **{name: asked.number(name, math.ulp(0), 1) for name in ("alpha", "beta", "prior")},
    )
    _read_cut_offs(test, saved, settings)
    require(math.isclose(test._middle, log_odds(test.prior), abs_tol=1e-9), "middle is not prior")
    if saved.has("final"):
        test._set(_middle=saved.number("final", -_WIDEST, _WIDEST))
        require(test._lower[-1] == test._middle == test._upper[-1], "final is not the last cut")
    return test
