"""Any number of options, by recursion and by listing every outcome."""

import functools
import itertools
import math

import numpy as np
from hypothesis import strategies as st
from scipy.stats import betabinom, binom

from meu import Beta, Choice, Grid, Option

BELIEFS = [Beta(1, 1), Beta(0.5, 2), Beta(3, 1.5), Grid([0.2, 0.7], [2, 1]), Grid([0, 0.5, 1])]
PAYOFFS = [(1, 0), (1, 0), (0, 1), (1.5, -0.5), (0.8, 0.3), (-1, -2), (0.4, 0.4), (0.1, 0.9)]


@st.composite
def choices(draw, fewest, most):
    option = st.builds(lambda b, x: Option(b, *x), *map(st.sampled_from, (BELIEFS, PAYOFFS)))
    options = draw(st.lists(option, min_size=fewest, max_size=most))
    while len(options) < 2 or (len(options) <= most and draw(st.booleans())):
        sure = Option.sure(draw(st.sampled_from([0.2, 0.5, 0.55])))
        options.insert(draw(st.integers(0, len(options))), sure)
    costs = [0.003, 0.02, 0.0004, [0.02, 0, 0.01, 0.001, 0.03, 0, 0.002, 0.002]]
    return Choice(options, draw(st.sampled_from(costs)), draw(st.sampled_from([0, 0.004, 0.05])))


@st.composite
def priced_choices(draw, fewest, most):
    """Some of the options, or all, have a cost of their own."""
    plain, own = draw(choices(fewest, most)), st.sampled_from([0.0004, 0.003, 0.02, 0, None, 0.3])
    options = [
        x if x.belief is None else Option(x.belief, x.success, x.failure, cost=draw(own))
        for x in plain.options
    ]
    is_shared = any(x.belief is not None and x.cost is None for x in options)
    return Choice(options, 0.005 if is_shared else None, plain.switch_cost)


class ChoiceOracle:
    """A state has (successes, failures) for each option, sure or not."""

    def __init__(self, problem, horizon):
        self.options, self.horizon, self.problem = problem.options, horizon, problem
        self.drawable = [i for i, x in enumerate(self.options) if x.belief is not None]
        self.start = ((0, 0),) * len(self.options)
        for name in ("row", "mean", "optimal", "earned"):
            setattr(self, name, functools.cache(getattr(self, name)))

    def cost(self, i, n, draws):
        cost = self.problem.cost if self.options[i].cost is None else self.options[i].cost
        return cost * draws if np.isscalar(cost) else sum(cost[n : n + draws])

    def row(self, i, seen, n):
        """The chances of 0 to n successes in n more draws."""
        belief, (s, f), k = self.options[i].belief, seen, np.arange(n + 1)
        if belief is None or n == 0:
            return [1.0]
        if isinstance(belief, Beta):
            return betabinom.pmf(k, n, belief.a + s, belief.b + f).tolist()
        weights = belief.weights * belief.rates**s * (1 - belief.rates) ** f
        return (binom.pmf(k[:, None], n, belief.rates) @ weights / weights.sum()).tolist()

    def mean(self, i, seen):
        x = self.options[i]
        if x.belief is None:
            return x.success
        return x.failure + (x.success - x.failure) * self.row(i, seen, 1)[1]

    def stop(self, state):
        return max(self.mean(i, seen) for i, seen in enumerate(state))

    def after(self, state, i, n=1):
        s, f = state[i]
        for k, chance in enumerate(self.row(i, state[i], n)):
            if chance:
                yield chance, (*state[:i], (s + k, f + n - k), *state[i + 1 :])

    def draw(self, state, last, i, later, size=1):
        paid = self.cost(i, sum(map(sum, state)), size)
        paid += self.problem.switch_cost * (last not in (None, i))
        return sum(chance * later(child) for chance, child in self.after(state, i, size)) - paid

    def draws(self, state, last, lookahead=math.inf):
        """The value of a draw from each option; a `lookahead` of None is the best batch."""
        left = self.horizon - sum(map(sum, state))
        if not left:
            return {}
        if lookahead is None:
            return {
                i: max(self.draw(state, last, i, self.stop, m + 1) for m in range(left))
                for i in self.drawable
            }
        return {
            i: self.draw(state, last, i, lambda x, i=i: self.optimal(x, i, lookahead - 1))
            for i in self.drawable
        }

    def optimal(self, state, last, lookahead=math.inf):
        draws = self.draws(state, last, lookahead) if lookahead else {}
        return max([self.stop(state), *draws.values()])

    def next_option(self, state, last, lookahead=math.inf):
        draws = self.draws(state, last, lookahead)
        if not draws or max(draws.values()) <= self.stop(state) + 1e-12:
            return None
        best = [i for i, x in draws.items() if x >= max(draws.values()) - 1e-12]
        return last if last in best else best[0]

    def earned(self, state, last, lookahead):
        i = self.next_option(state, last, lookahead)
        if i is None:
            return self.stop(state)
        return self.draw(state, last, i, lambda child: self.earned(child, i, lookahead))

    def fixed(self, sizes):
        outcomes = (
            [(p, self.mean(i, (s, n - s))) for s, p in enumerate(self.row(i, (0, 0), n)) if p]
            for i, n in enumerate(sizes)
        )
        value = sum(
            math.prod(p for p, _ in each) * max(mean for _, mean in each)
            for each in itertools.product(*outcomes)
        )
        switches = max(np.count_nonzero(sizes) - 1, 0)
        paid = sum(self.cost(i, sum(sizes[:i]), sizes[i]) for i in self.drawable)
        return value - paid - self.problem.switch_cost * switches

    def tuples(self):
        """In the order in which ties are settled."""
        ranges = (range(1 if x.belief is None else self.horizon + 1) for x in self.options)
        allowed = (n for n in itertools.product(*ranges) if sum(n) <= self.horizon)
        return sorted(allowed, key=lambda n: (sum(n), [-x for x in n]))
