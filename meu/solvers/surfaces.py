"""Fixed samples over many costs or priors at once."""

import numpy as np

from meu._support.arrays import Floats
from meu._support.progress import Report
from meu.beliefs import Beta
from meu.costs import LinearCost
from meu.design import choice_surface
from meu.design.curve import InformationCurve
from meu.design.surface import DesignSurface
from meu.models.beta import BetaModel
from meu.problems import Problem
from meu.problems.choice import Choice
from meu.settings import Settings
from meu.solvers import engines
from meu.utilities import Utility


def over_costs(
    problem: Problem, cost: Floats, settings: Settings, report: Report | None
) -> DesignSurface:
    """`problem` has the least of the costs."""
    curve = engines.curve_of(problem, settings)
    assert isinstance(curve, InformationCurve)
    n, evsi = curve.best_each(cost.ravel(), report)
    return DesignSurface(cost, n, evsi, curve.value_now, curve.approximation_at([int(n.max())]))


def over_choice_costs(
    problem: Choice, cost: Floats, settings: Settings, report: Report | None
) -> choice_surface.ChoiceSurface:
    curve = engines.curve_of(problem, settings)
    assert isinstance(curve, InformationCurve)
    return choice_surface.over_costs(curve, cost, report)


def over_priors(
    utility: Utility, a: Floats, b: Floats, cost: Floats, settings: Settings, report: Report | None
) -> DesignSurface:
    a, b, costs = a.ravel(), b.ravel(), cost.ravel()
    model = Problem(Beta(a[0], b[0]), utility, costs[0]).model
    if isinstance(model, BetaModel) and settings.looks is None:
        from meu.engines.binary.priors import hardest, search_priors

        LinearCost(costs.min()).within(settings.horizon)
        i = hardest(model, a, b, costs, settings)
        model = utility.model(Beta(a[i], b[i]))
        assert isinstance(model, BetaModel)
        n, evsi = search_priors(model, a, b, costs, settings, report, LinearCost(costs[i]))
        return DesignSurface(cost, n, evsi, model.prior_values(a, b), None)

    # Each prior needs its own curve, but its costs can share it.
    n, evsi, value_now = np.zeros(a.size, np.int64), np.zeros(a.size), np.zeros(a.size)
    priors, group = np.unique(np.column_stack((a, b)), axis=0, return_inverse=True)
    errors = []
    # The cheapest draws come first, because they are the likeliest to be refused.
    for done, i in enumerate(dict.fromkeys(group.ravel()[costs.argsort(kind="stable")].tolist())):
        rows = group.ravel() == i
        problem = Problem(Beta(*priors[i]), utility, costs[rows].min())
        part = over_costs(problem, costs[rows], settings, None)
        n[rows], evsi[rows], value_now[rows] = part.n, part.evsi, problem.model.value_now
        errors += [part.approximation] if part.approximation else []
        if report is not None:
            report(done / len(priors))
    return DesignSurface(cost, n, evsi, value_now, max(errors, key=lambda x: x.error, default=None))
