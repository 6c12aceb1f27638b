"""What `cover` asks a rule to work out ahead of time."""

from meu._support import limits
from meu._support.arrays import Floats
from meu.processes.process import Process
from meu.settings import Settings

_ENTRY_BYTES = 64  # for each number of each state, with the copies that solving makes


def covered_rows(settings: Settings, horizon: int | None) -> int:
    """How many numbers of draws, from 0 on, need a decision and action values ahead of time."""
    if settings.cover is None:
        return 0
    return settings.cover + 1 if horizon is None else min(settings.cover + 1, horizon)


def require_states(process: Process, rows: int, work: float, max_memory: float) -> None:
    """Refuse the states of so many rows, if each takes `work` steps."""
    state_bytes = _ENTRY_BYTES * max(len(process.root), 1)
    states = process.states_to(rows - 1, max_memory / state_bytes)
    if not limits.fits(states * state_bytes, states * work, max_memory):
        job, advice = f"covering {states:.3g} states", "set a lower horizon"
        raise limits.too_large(job, states * state_bytes, states * work, max_memory, advice)


def states_to_cover(process: Process, settings: Settings, work: float) -> list[Floats]:
    """For each number of draws, the states at which a rule decides."""
    rows = covered_rows(settings, process.horizon)
    if not (rows and process.sources):
        return []
    if process.is_open:
        raise ValueError(
            "cover needs known payoffs, because unseen ones give states without end, "
            f"got cover={settings.cover}"
        )
    require_states(process, rows, work, settings.max_memory)
    levels = map(process.states_at, range(rows))
    return [states[process.may_draw(states) & process.may_stop(states)] for states in levels]
