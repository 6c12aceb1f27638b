"""With two states, the odds outside which stopping is proved optimal; with more, lower ceilings.

The least risk is concave in the chance of a state, so straight lines between lower bounds on it
stay below it. Value iteration from min(loss, cost) on a grid of odds therefore bounds it from
below at every step, and with it the risk under any horizon or dearer draws. Where even that bound
does not favour drawing, and the act is the one for a certain state, the same holds from there all
the way to certainty.
"""

import itertools
import math

import numpy as np

from meu._support.arrays import Floats

EVERYWHERE = 0.0, math.inf

_NODES = 1024
_PAIR_NODES = 513
_MOST_STEPS = 5000
_WIDEST = 200.0  # log odds beyond this would overflow


def _risks_of_error(regrets: Floats) -> tuple[float, float]:
    """What the best act for one state risks in the other."""
    return regrets[0, regrets[1] == 0].min(), regrets[1, regrets[0] == 0].min()


def _draw_risks(likelihood: Floats, regrets: Floats, cost: float) -> tuple[Floats, Floats] | None:
    """Rising odds of the first state, and lower bounds on the risk of drawing at each."""
    risk_low, risk_high = _risks_of_error(regrets)
    if not 0 < cost < min(risk_low, risk_high):
        return None
    low, high = math.log(cost) - math.log(risk_low), math.log(risk_high) - math.log(cost)
    if max(-low, high) > _WIDEST:
        return None
    odds = np.exp(np.linspace(low, high, _NODES))
    weights = np.column_stack((odds, np.ones(_NODES))) / (1 + odds[:, None])
    loss = (weights @ regrets).min(axis=1)

    # Left unnormalised, a risk is linear between nodes in the odds, and carries its chance along.
    joint = likelihood[:, None, :] * weights
    first, second = joint[..., 0], joint[..., 1]
    inside = (first > odds[0] * second) & (first < odds[-1] * second)
    beyond = np.minimum((joint @ regrets).min(axis=2), cost * (first + second))
    fixed = cost + np.where(inside, 0, beyond).sum(axis=0)
    later = np.divide(first, second, out=np.full_like(first, odds[0]), where=inside)
    left = np.clip(np.searchsorted(odds, later) - 1, 0, _NODES - 2)
    right = left + 1
    share = inside * second / (odds[right] - odds[left])
    by_left = share * (odds[right] - later) * (1 + odds[left])
    by_right = share * (later - odds[left]) * (1 + odds[right])

    risk = np.minimum(loss, cost)
    for _ in range(_MOST_STEPS):
        draw = fixed + (by_left * risk[left] + by_right * risk[right]).sum(axis=0)
        risk, before = np.minimum(loss, draw), risk
        if (risk - before).max() < 0.01 * cost:
            break
    draw *= 1 - 1e-11  # rounding must not prove anything
    return odds, draw


def continuation_odds(likelihood: Floats, regrets: Floats, cost: float) -> tuple[float, float]:
    """Bounds on the odds of the first state. `likelihood` is outcomes x 2, `regrets` 2 x acts."""
    proof = _draw_risks(likelihood, regrets, cost)
    if proof is None:
        return EVERYWHERE
    odds, draw = proof
    risk_low, risk_high = _risks_of_error(regrets)
    below = odds[draw >= risk_low * odds / (1 + odds)]
    above = odds[draw >= risk_high / (1 + odds)]
    return float(below.max(initial=0)), float(above.min(initial=math.inf))


def pair_risks(likelihood: Floats, regrets: Floats, cost: float) -> Floats:
    """States x states x nodes, as `pair_risks` in finite_source.pxd.

    To be told whether the state is one of a given two can only help, so the risk among many states
    is at least that between any two of them.
    """
    ratios = np.linspace(0, 1, _PAIR_NODES) ** 4
    risks = np.zeros((len(regrets), len(regrets), _PAIR_NODES))
    for a, b in itertools.combinations(range(len(regrets)), 2):
        proof = _draw_risks(likelihood[:, [a, b]], regrets[[a, b]], cost)
        if proof is not None:
            odds, draw = proof
            later = (draw - cost).clip(0) * (1 + odds)  # where b has weight 1
            risks[b, a] = np.interp(ratios, np.append(0, odds), np.append(0, later))
            risks[a, b] = np.interp(
                ratios, np.append(0, 1 / odds[::-1]), np.append(0, (later / odds)[::-1])
            )
    return risks
