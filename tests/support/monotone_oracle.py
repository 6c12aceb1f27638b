"""The sets, the tail terms and both values, from the definitions. Nothing here comes from meu."""

import functools


class Oracle:
    """`moves(n, state)` lists (chance, next state); `reward(n, state)` is Y_n."""

    def __init__(self, start, moves, reward, first=0):
        self.start, self.first = start, first
        self.moves, self.reward = functools.cache(moves), functools.cache(reward)

    def states(self, n):
        row = {self.start}
        for stage in range(n):
            row = {later for state in row for _, later in self.moves(stage, state)}
        return row

    def stops(self, n, state):
        if n < self.first:
            return False
        moves = self.moves(n, state)
        ahead = sum(p * self.reward(n + 1, later) for p, later in moves)
        return not moves or ahead <= self.reward(n, state) + 1e-12

    def exits(self, horizon):
        return {
            (n, state, later): chance
            for n in range(horizon)
            for state in self.states(n)
            for chance, later in self.moves(n, state)
            if self.stops(n, state) and not self.stops(n + 1, later)
        }

    def tail(self, horizon, stops, sign):
        row, terms = {self.start: 1.0}, []
        for n in range(horizon + 1):
            row = {s: p for s, p in row.items() if self.moves(n, s) and not stops(n, s)}
            terms.append(sum(p * max(sign * self.reward(n, s), 0) for s, p in row.items()))
            ahead = {}
            for state, mass in row.items():
                for chance, later in self.moves(n, state):
                    ahead[later] = ahead.get(later, 0) + mass * chance
            row = ahead
        return terms

    def values(self, horizon):
        """Of the intuitive rule and of the best one, with a stop forced at the horizon."""

        @functools.cache
        def both(n, state):
            now, moves = self.reward(n, state), self.moves(n, state)
            if n == horizon or not moves:
                return now, now
            myopic, best = (sum(p * both(n + 1, s)[i] for p, s in moves) for i in (0, 1))
            return now if self.stops(n, state) else myopic, max(now, best)

        return both(0, self.start)


def of_counts(prior, likelihood, payoffs, cost):
    def joint(counts):
        weights = list(prior)
        for i, row in enumerate(likelihood):
            for chance, count in zip(row, counts, strict=True):
                weights[i] *= chance**count
        return weights

    def moves(n, counts):
        steps = [(*counts[:j], c + 1, *counts[j + 1 :]) for j, c in enumerate(counts)]
        return [(sum(joint(s)) / sum(joint(counts)), s) for s in steps if sum(joint(s))]

    def reward(n, counts):
        weights = joint(counts)
        best = max(sum(w * u for w, u in zip(weights, row, strict=True)) for row in payoffs)
        return best / sum(weights) - sum(map(cost, range(1, n + 1)))

    return Oracle((0,) * len(likelihood[0]), moves, reward)


def of_beta(a, b, utility, cost):
    """`utility(a, b)` is the value of deciding at Be(a, b)."""

    def moves(n, state):
        s, f = state
        return [((a + s) / (a + b + n), (s + 1, f)), ((b + f) / (a + b + n), (s, f + 1))]

    return Oracle((0, 0), moves, lambda n, state: utility(a + state[0], b + state[1]) - cost * n)
