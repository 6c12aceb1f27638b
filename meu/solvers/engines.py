"""Which engine solves which problem. Each loads on first use."""

import math
from typing import Any, Literal, Protocol, cast

from meu._support.frozen import brief
from meu._support.limits import NeedsHorizon
from meu._support.progress import Report
from meu.beliefs import Normal
from meu.design.curve import Curve
from meu.models.binary import BinaryModel
from meu.models.counts import CountModel
from meu.models.normal import NormalModel
from meu.models.rate_choice import RateChoiceModel
from meu.policy.rule import Rule
from meu.problems import Problem, SamplingProblem, reductions
from meu.problems.choice import Choice, Option
from meu.problems.hypothesis_test import ErrorRates, FewestDraws, HypothesisTest
from meu.problems.stopping import StoppingProblem
from meu.processes.looks import BEST
from meu.processes.process import Process
from meu.processes.terms import PLAIN
from meu.settings import Settings
from meu.storage.fields import Fields

Goal = Literal["rule", "curve"]

_FEW_UNITS = 300  # the general engine solves one option over so many at once


class Engine(Protocol):
    """`problem` is the one that `choose` gave with it, and `process` is that of the one posed."""

    @property
    def KINDS(self) -> tuple[str, ...]:
        """Of the tables that it restores."""

    def rule(
        self, problem: Any, process: Any, settings: Settings, report: Report | None, /
    ) -> Rule:
        """The optimal rule, or the look-ahead that the settings ask for, with its value."""

    def restore(self, saved: Fields, problem: Any, process: Any, settings: Settings, /) -> Rule:
        """The rule whose `to_tree` was saved, without solving, and as yet without its value."""


class CurveEngine(Protocol):
    def curve(self, problem: Any, process: Any, settings: Settings) -> Curve:
        """The value of each fixed size, without searching for the best."""


def curve_of(problem: SamplingProblem, settings: Settings) -> Curve:
    process = process_of(problem, settings)
    terms, is_free = process.terms, process.horizon is None and process.schedule.constant == 0
    if is_free and terms.look_cost and terms.discount == 1:
        raise NeedsHorizon(
            "draws cost nothing and there is no horizon, so a fixed sample, which pays look_cost "
            "once, has no best size; give a positive cost or a horizon"
        )
    engine, simple = choose(problem, settings, "curve")
    return cast("CurveEngine", engine).curve(simple, process, settings)


def process_of(problem: SamplingProblem, settings: Settings) -> Process:
    if not isinstance(problem, SamplingProblem):
        raise TypeError(f"problem must be one such as meu.Problem(...), got {brief(problem)}")
    return problem.process(settings)


def _are_normal(problem: Choice) -> bool:
    return {type(source.belief) for source in problem.model.sources} == {Normal}


def _is_bandit(problem: SamplingProblem, settings: Settings) -> bool:
    if not (isinstance(problem, Choice) and problem.terms.pays):
        return False
    from meu.engines import bandit

    return bandit.accepts(problem, settings)


def _without_set_up(problem: SamplingProblem, settings: Settings) -> SamplingProblem | None:
    """The problem with no set-up cost, if that is its only term and it draws one by one."""
    if not isinstance(problem, Problem | Choice) or settings.looks is not None or settings.batch:
        return None
    is_only_term = problem.terms.setup_cost and problem.terms._replace(setup_cost=0.0) == PLAIN
    return problem.with_changes(setup_cost=0) if is_only_term else None


def choose(
    problem: SamplingProblem, settings: Settings, goal: Goal
) -> tuple[Engine, SamplingProblem]:
    """The fastest engine that accepts the problem, and the simplest form of it."""
    if goal == "rule" and (free := _without_set_up(problem, settings)) is not None:
        from meu.engines import general, set_up

        engine, simple = choose(free, settings, goal)
        if engine is not general:
            return set_up.WithSetUp(engine, free), simple
    problem = reductions.two_payoffs_as_beta(problem)
    if goal == "rule" and _FEW_UNITS < (problem.terms.population or 0) < math.inf:
        arms = reductions.as_bandit(problem)
        problem = arms if _is_bandit(arms, settings) else problem
    is_bandit = goal == "rule" and _is_bandit(problem, settings)
    if not (settings.batch or is_bandit):
        problem = reductions.against_sure(problem)
    # Every curve works under any terms and looks.
    is_plain = goal == "curve" or (problem.terms == PLAIN and settings.looks is None)
    by_draw = is_plain and not settings.batch
    by_look = goal == "rule" and settings.looks is not None and not settings.lookahead
    match problem:
        case Problem(model=BinaryModel() as model) if (
            by_look
            and settings.looks == BEST
            and not problem.terms.has_weights
            and (settings.horizon is not None or model.closed_form)
        ):
            from meu.engines import looks

            return looks, problem
        case Choice(model=RateChoiceModel(places=[_, _])) if by_look and settings.looks != BEST:
            from meu.engines import looks

            return looks, problem
        case Choice() if is_bandit:
            from meu.engines import bandit

            return bandit, problem
        case Problem(model=BinaryModel()) if by_draw:
            from meu.engines import binary

            return binary, problem
        case Problem(model=CountModel()) if by_draw:
            from meu.engines import counts

            return counts, problem
        case Choice(model=RateChoiceModel(places=[_, _])) if (
            is_plain and goal == "rule" and not settings.lookahead
        ):
            from meu.engines import pair

            return pair, problem
        case Choice(model=RateChoiceModel(places=[_, *_])) if is_plain:
            from meu.engines import choice

            return choice, problem
        case Problem(model=NormalModel(listed_acts=listed)) if by_draw or (is_plain and not listed):
            from meu.engines import normal

            return normal, problem
        case Choice(options=[Option(belief=Normal()), Option(belief=Normal())], risk=None) if (
            by_draw
        ):
            from meu.engines import normal

            return normal, problem
        case Choice(risk=None) if goal == "curve" and _are_normal(problem):
            from meu.engines import normal

            return normal, problem
        case FewestDraws() if not (settings.batch or settings.lookahead) and goal == "rule":
            from meu.engines.ratio import fewest

            return fewest, problem
        case ErrorRates() if by_draw and not settings.lookahead and goal == "rule":
            from meu.engines.ratio import wald

            return wald, problem
        case HypothesisTest(cost=float()) if by_draw and not settings.lookahead and goal == "rule":
            from meu.engines import ratio

            return ratio, problem
        case HypothesisTest() if goal == "rule":
            from meu.engines import general, ratio

            return ratio.AsTests(general.rule, general.restore), problem
        case StoppingProblem() if by_draw:
            from meu.engines import stopping

            return stopping, problem
        case _:
            from meu.engines import general

            return general, problem
