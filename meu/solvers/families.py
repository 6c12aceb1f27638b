"""Which methods solve which problems. A new family of problems is one more entry."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from meu._support.frozen import brief
from meu.problems import SamplingProblem

# Each method is called with (problem, settings, report). Modules load on first use.
_METHODS = {
    "binary": {
        "fixed": "meu.designs.binary:BinaryDesign",
        "sequential": "meu.policies.binary.policy:BinaryPolicy",
        "myopic": "meu.policies.binary.policy:BinaryPolicy",
    },
    "counts": {
        "fixed": "meu.designs.counts:CountDesign",
        "sequential": "meu.policies.counts.policy:CountPolicy",
        "myopic": "meu.policies.counts.policy:CountPolicy",
    },
    "normal estimate": {
        "fixed": "meu.designs.normal:NormalDesign",
        "sequential": "meu.policies.normal.estimate:EstimatePolicy",
        "myopic": "meu.policies.normal.estimate:EstimatePolicy",
    },
    "normal payoff": {
        "fixed": "meu.designs.normal:NormalDesign",
        "sequential": "meu.policies.normal.payoff:PayoffPolicy",
        "myopic": "meu.policies.normal.payoff:PayoffPolicy",
    },
    "single normal choice": {
        "fixed": "meu.designs.normal_choice:NormalChoiceDesign",
        "sequential": "meu.policies.normal.single:SingleNormalPolicy",
        "myopic": "meu.policies.normal.single:SingleNormalPolicy",
    },
    "normal pair": {
        "fixed": "meu.designs.normal_choice:NormalChoiceDesign",
        "sequential": "meu.policies.normal.pair:NormalPairPolicy",
        "myopic": "meu.policies.normal.pair:NormalPairPolicy",
    },
    "two payoffs": {
        "fixed": "meu.designs.two_payoffs:TwoPayoffDesign",
        "sequential": "meu.policies.counts.two_payoffs:TwoPayoffPolicy",
        "myopic": "meu.policies.counts.two_payoffs:TwoPayoffPolicy",
    },
    "unseen": {"myopic": "meu.policies.urns.unseen:UnseenPolicy"},
    "unseen choice": {"myopic": "meu.policies.urns.policy:UrnChoicePolicy"},
    "urn choice": {
        "fixed": "meu.designs.urn_choice:UrnChoiceDesign",
        "sequential": "meu.policies.urns.policy:UrnChoicePolicy",
        "myopic": "meu.policies.urns.policy:UrnChoicePolicy",
    },
    "stopping": {
        "fixed": "meu.designs.stopping:StoppingDesign",
        "sequential": "meu.policies.stopping.policy:StoppingPolicy",
        "myopic": "meu.policies.stopping.policy:StoppingPolicy",
    },
    "hypothesis-test": {"sequential": "meu.policies.ratio_tests.bayes:BayesTest"},
    "sure choice": {
        "fixed": "meu.designs.choice:ChoiceDesign",
        "batch": "meu.policies.choice.single:SureChoicePolicy",
        "sequential": "meu.policies.choice.single:SureChoicePolicy",
        "myopic": "meu.policies.choice.single:SureChoicePolicy",
    },
    "single choice": {
        "fixed": "meu.designs.choice:ChoiceDesign",
        "batch": "meu.policies.choice.myopic:MyopicChoicePolicy",
        "sequential": "meu.policies.choice.single:SingleChoicePolicy",
        "myopic": "meu.policies.choice.single:SingleChoicePolicy",
    },
    "wide choice": {
        "fixed": "meu.designs.choice:ChoiceDesign",
        "sequential": "meu.policies.choice.wide:WideChoicePolicy",
        "myopic": "meu.policies.choice.myopic:MyopicChoicePolicy",
        "batch": "meu.policies.choice.myopic:MyopicChoicePolicy",
    },
    "pair": {
        "fixed": "meu.designs.choice:ChoiceDesign",
        "myopic": "meu.policies.choice.myopic:MyopicChoicePolicy",
        "batch": "meu.policies.choice.myopic:MyopicChoicePolicy",
        "sequential": "meu.policies.pair.policy:PairPolicy",
    },
}


@functools.cache
def _load(location: str) -> Any:
    module, name = location.split(":")
    return getattr(importlib.import_module(module), name)


def has_method(problem: SamplingProblem, method: str) -> bool:
    return method in _METHODS[problem.family]


def method_for(problem: SamplingProblem, method: str) -> Callable[..., Any]:
    if not isinstance(problem, SamplingProblem):
        raise TypeError(f"problem must be one such as meu.Problem(...), got {brief(problem)}")
    methods = _METHODS[problem.family]
    if list(methods) == ["myopic"] != [method]:
        raise TypeError(
            f"{brief(problem)} has no exact {method} solution; meu.MyopicSolver() approximates one"
        )
    if method not in methods:
        raise TypeError(
            f"{brief(problem)} has no {method} solution; its solutions are: {', '.join(methods)}"
        )
    solve: Callable[..., Any] = _load(methods[method])
    return solve
