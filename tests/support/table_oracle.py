"""Decision tables by listing every rule."""

from fractions import Fraction
from itertools import product


def rule_payoffs(u, likelihood):
    """Each pure rule's exact utility in each state, for u(act, state, outcome)."""
    states, outcomes = range(len(likelihood)), range(len(likelihood[0]))
    return {
        rule: [sum(Fraction(likelihood[s][z]) * u[rule[z]][s][z] for z in outcomes) for s in states]
        for rule in product(range(len(u)), repeat=len(outcomes))
    }


def best_value(u, likelihood, prior):
    payoffs = rule_payoffs(u, likelihood).values()
    return max(sum(p * x for p, x in zip(prior, row, strict=True)) for row in payoffs)


def admissible_in_two_states(point, points):
    """Whether some odds in (0, inf) make the point best, in exact arithmetic."""
    gaps = [(x - point[0], y - point[1]) for x, y in points]
    if any(x >= 0 and y >= 0 and x + y > 0 for x, y in gaps):
        return False
    lows = [x / -y for x, y in gaps if x > 0]
    highs = [-x / y for x, y in gaps if y > 0]
    return not lows or not highs or max(lows) <= min(highs)
