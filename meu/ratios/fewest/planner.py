"""Chooses the looks, and the cut-offs at them."""

import heapq
import math
from collections.abc import Callable, Iterator

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Floats, Ints
from meu.ratios.fewest import beam
from meu.ratios.fewest.lattice import Induction, Lattice, Plan
from meu.ratios.fewest.relaxation import Relaxation, Relaxed

Places = tuple[int, ...]  # of the looks that are taken, among those allowed

_ADVICE = "take fewer looks, set a lower horizon, or choose hypotheses further apart"
_EFFORT = 6e7  # of the search at one list of looks
_LISTED_NODES = 4e6  # of all the batches, if every test with two looks is to be tried
_LOOKS_TRIED = 900  # over all the lists of them that are searched
_SETTLED = 1e-3  # doubling the horizon saves less than this share of the draws
_ROUGH, _FINE = 2e-4, 1e-6  # of the draws, in a relaxation
_ROOM = 3e-4  # a share of each rate, left for what the next aim may miss by
_MOST_AIMS = 16
_PASSES = 100  # about so many inductions make a plan


class Planner:
    def __init__(
        self, lattice: Lattice, stages: int | None, worst_rates: Callable[[Plan], Floats]
    ) -> None:
        """`worst_rates` gives a plan's true error rates, plus what they may be off by."""
        self._lattice, self._stages, self._worst_rates = lattice, stages, worst_rates

    def fixed(self, sizes: Iterator[int]) -> Plan | None:
        """One look, at the first of these sizes that holds the rates."""
        lattice = self._lattice
        for plan in (lattice.fixed(n) for n in sizes if n >= lattice.least_size):
            if lattice.holds(plan.totals) and (
                lattice.is_exact or lattice.holds(self._worst_rates(plan))
            ):
                return plan
        return None

    def plan(
        self, allowed: Callable[[int], Ints], horizon: int | None, fixed: Plan | None
    ) -> Plan | None:
        """`allowed` gives the looks up to a size, and `fixed` is the best with one, if any."""
        lattice, stages, best = self._lattice, self._stages, fixed
        size = lattice.least_size if fixed is None else int(fixed.looks[0])
        if stages == 1 or len(allowed(size if fixed else horizon or 0)) < 2:
            return fixed
        if horizon is not None and horizon < lattice.least_size:
            return None
        sizes = allowed(min(horizon or 3 * size + 100, 3 * size + 100))
        nodes = int(sizes[-1]) * lattice.batch(size).rows.shape[1]
        if lattice.is_exact and nodes <= _LISTED_NODES:
            best = self._two_looks(sizes, best)
            if stages == 2:
                return best
        if stages is not None and stages < len(sizes):
            return self._choose_looks(sizes, stages, size, best)
        if stages is not None:
            return self._at(sizes, best)
        return self._at(self._deep_enough(allowed, horizon, size), best)

    def _two_looks(self, sizes: Ints, best: Plan | None) -> Plan | None:
        lattice = self._lattice
        (alpha, beta), draws = lattice.rates, math.inf if best is None else best.draws
        found = _core.best_two_looks(
            lattice.batch(1), sizes, lattice.least_size, alpha, beta, draws
        )
        if found is None:
            return best
        looks, (low, high, final), totals = found
        cuts = np.array([[low, final], [high, final]]) - 0.5
        return Plan(np.array(looks, np.int64), cuts, np.array(totals))

    def _relaxation(self, looks: Ints, prices: Floats | None = None) -> Relaxation:
        lattice = self._lattice
        induction = Induction(lattice, looks)
        across = 1 - float(np.log(lattice.rates).sum()) / lattice.gap
        reach = min(across, max(x.rows.shape[1] for x in induction.batches))
        if (work := _PASSES * len(looks) * across * (20 + reach)) > limits.MAX_WORK:
            raise limits.too_large(f"a test with {len(looks):,} looks", 0, work, math.inf, _ADVICE)
        return Relaxation(induction, prices)

    def _deep_enough(self, allowed: Callable[[int], Ints], horizon: int | None, size: int) -> Ints:
        """The looks up to the horizon, or up to where later ones would save next to nothing."""
        draws, prices, most = math.inf, None, 3 * size
        while horizon is None or most < horizon:
            found = self._relaxation(allowed(most), prices).solve(self._lattice.rates, _ROUGH)
            if found.draws >= draws * (1 - _SETTLED):
                return allowed(most)
            draws, prices, most = found.draws, found.prices, 2 * most
        return allowed(horizon)

    def _at(self, looks: Ints, best: Plan | None, prices: Floats | None = None) -> Plan | None:
        """The best with these looks, if it beats `best`."""
        lattice, relaxation = self._lattice, self._relaxation(looks, prices)
        to_beat = math.inf if best is None else best.draws
        if lattice.is_exact:
            prices = relaxation.solve(lattice.rates, _FINE).prices
            return beam.search(Induction(lattice, looks), prices, to_beat, _EFFORT) or best
        # The lattice is not the truth, so the aim is corrected by what each plan really gives.
        aim, room, held = lattice.rates, _ROOM, 0
        for _ in range(_MOST_AIMS):
            found = relaxation.solve(aim, _FINE)
            if found.draws == math.inf:
                break
            shares = self._worst_rates(found.plan) / lattice.rates
            if holds := shares.max() <= 1:
                held += 1
                if found.plan.draws < to_beat:
                    best, to_beat = found.plan, found.plan.draws
            elif not held:
                room *= 2
            # Rates that move in jumps have no one right aim, so those near it are all tried.
            is_close = (held == 3 and not lattice.is_lumpy) or shares.min() > 1 - 6 * _ROOM
            if holds and is_close:
                break
            aim = aim * ((1 - room) / shares.clip(0.8)) ** (0.4 if held and lattice.is_lumpy else 1)
        return best

    def _choose_looks(self, sizes: Ints, stages: int, size: int, best: Plan | None) -> Plan | None:
        """By a pattern search on the relaxation, and on an exact lattice by designs near that."""
        lattice, known = self._lattice, dict[Places, Relaxed]()

        def relaxed(places: Places, near: Relaxed | None) -> Relaxed:
            if places not in known:
                prices = near.prices if near and near.draws < math.inf else None
                known[places] = self._relaxation(sizes[list(places)], prices).solve(
                    lattice.rates, _ROUGH
                )
            return known[places]

        last = min(max(int(np.searchsorted(sizes, 1.2 * size)), stages - 1), len(sizes) - 1)
        places = tuple((last + 1) * (i + 1) // stages - 1 for i in range(stages))
        found, step = relaxed(places, None), max(last // (2 * stages), 1)
        while step > last // 400:
            start = places
            for move in range(4 * stages - 2):
                for other in _moved(places, move, step, len(sizes)):
                    if relaxed(other, found).draws < found.draws * (1 - _ROUGH / 4):
                        places, found = other, known[other]
            step //= 1 + (places == start)
        best = self._at(sizes[list(places)], best)
        waiting, seen = [(found.draws, places, found)], {places}
        for _ in range(_LOOKS_TRIED // stages if lattice.is_exact else 0):
            if not waiting:
                break
            _, places, near = heapq.heappop(waiting)
            found, to_beat = relaxed(places, near), math.inf if best is None else best.draws
            if found.draws >= to_beat:
                continue
            induction = Induction(lattice, sizes[list(places)])
            better = beam.search(induction, found.prices, to_beat, _EFFORT / 200)
            best = better or best
            for move in range(4 * stages - 2):
                for other in set(_moved(places, move, 1, len(sizes))) - seen:
                    seen.add(other)
                    heapq.heappush(waiting, (0.0 if better else found.draws, other, found))
        return best


def _moved(places: Places, move: int, step: int, count: int) -> list[Places]:
    """The looks after a move, if they still rise: one goes up or down, alone or with all later."""
    (is_joint, look), change = divmod(move // 2, len(places)), step if move % 2 else -step
    moved = np.array(places)
    moved[look : None if is_joint else look + 1] += change
    return [tuple(moved.tolist())] if (np.diff(moved, prepend=-1, append=count) > 0).all() else []
