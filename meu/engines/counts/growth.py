"""How large a walk over outcome counts will be, judged from a shallower one."""

import math
from typing import NamedTuple

from meu import _core
from meu._support import limits

_FIRST_WORK = 3e5
_QUICK_WORK = 2e7  # below this, one walk to the horizon beats looking for a shallower depth
_GROWTH = 4.0  # in states, from one walk to the next
_MOST_LOG = 600.0


class Extent(NamedTuple):
    """What a walk met."""

    states: int
    last_states: int
    lost: float  # what was at stake in the states that it dropped as negligible
    open_end: bool  # whether it had to cut off any other


class Growth(NamedTuple):
    """The states to depth d are taken to be in proportion to C(d + power, power).

    That is exact for the whole lattice, where the power is the number of outcomes. Stopping and
    impossible counts lower the power, to 1 for a band of constant width.
    """

    outcomes: int
    state_work: float
    state_bytes: float  # for each state of the widest row
    max_memory: float
    power: float
    depth: int = 0
    seen: int = 1

    @classmethod
    def dense(cls, outcomes: int, state_work: float, risks: int, max_memory: float) -> "Growth":
        """Before any walk. Each state carries so many `risks` on the way back."""
        state_bytes = 24.0 + max(12.0 * outcomes, 24.0 * risks)
        return cls(outcomes, state_work, state_bytes, max_memory, outcomes)

    def after(self, depth: int, extent: Extent) -> "Growth":
        earlier = max(extent.states - extent.last_states, 1)
        power = min(max(depth * extent.last_states / earlier, 1), self.outcomes)
        return self._replace(power=power, depth=depth, seen=extent.states)

    def states(self, depth: int) -> float:
        def log_size(d: int) -> float:
            return math.lgamma(d + self.power + 1) - math.lgamma(d + 1)

        return self.seen * math.exp(min(log_size(depth) - log_size(self.depth), _MOST_LOG))

    def size(self, depth: int) -> tuple[float, float]:
        """The bytes and the steps."""
        states = self.states(depth)
        widest = states * self.power / (depth + self.power)
        memory = widest * self.state_bytes + states / 4 + depth * (16.0 * self.outcomes + 100)
        return memory, states * self.state_work

    def fits(self, depth: int) -> bool:
        return depth <= _core.MAX_DEPTH and limits.fits(*self.size(depth), self.max_memory)

    def deepest(self) -> int:
        return limits.largest(self.fits, _core.MAX_DEPTH)

    def is_long(self, depth: int) -> bool:
        return self.size(depth)[1] > limits.PROBE_WORK

    def first_depth(self, room: float) -> int:
        def is_quick(depth: int, work: float) -> bool:
            return self.fits(depth) and self.size(depth)[1] < work

        if room < math.inf and is_quick(int(room), _QUICK_WORK):
            return int(room)
        depth = limits.largest(lambda depth: is_quick(depth, _FIRST_WORK), 1000)
        return int(min(max(depth, 1), room))

    def next_depth(self, room: float) -> int:
        """A depth with several times the states. It fits, unless no greater depth does."""
        if room <= _core.MAX_DEPTH and self.states(int(room)) <= 2 * _GROWTH * self.seen:
            depth = int(room)
        else:
            step = limits.largest(
                lambda step: self.states(self.depth + step) <= _GROWTH * self.seen, _core.MAX_DEPTH
            )
            depth = int(min(self.depth + max(step, 1), room))
        if self.fits(depth):
            return depth
        deepest = self.deepest()
        # Creeping up on the limit would repeat the longest walk many times.
        worthwhile = deepest > self.depth and self.states(deepest) > 1.3 * self.seen
        return deepest if worthwhile else depth

    def refusal(self, job: str, depth: int, start: int = 0) -> limits.ProblemTooLarge:
        memory, work = self.size(depth)
        if limits.fits(memory, work, self.max_memory):
            return self.overflow(job, MemoryError(), start)
        most = limits.largest(self._whole_lattice().fits, _core.MAX_DEPTH)
        return limits.too_large(
            job,
            memory,
            work,
            self.max_memory,
            _advice(start + most),
            most,
            worst_case=None if start else self._whole_lattice().size,
        )

    def _whole_lattice(self) -> "Growth":
        return self._replace(power=self.outcomes, depth=0, seen=1)

    def overflow(self, job: str, error: Exception, start: int = 0) -> limits.ProblemTooLarge:
        """The refusal of a walk that outgrew the forecast."""
        need, advice = "more states than 64 bits can number", _advice(start + self.depth)
        if not isinstance(error, OverflowError):
            need = f"more than max_memory, which is {limits.byte_size(self.max_memory)}"
            advice = limits.memory_advice(advice, self.depth)
        return limits.ProblemTooLarge(f"{job} needs {need}; {advice}")


def _advice(horizon: int) -> str:
    shorter = f"a horizon of at most {horizon:,}" if horizon else "a short horizon"
    return f"raise the cost, pool outcomes, or set {shorter}"
