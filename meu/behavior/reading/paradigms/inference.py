"""Problems that nothing states, from what was drawn."""

from itertools import combinations

import numpy as np
import pandas as pd

from meu.behavior.reading.context import Context
from meu.behavior.reading.names import how_to_name
from meu.behavior.reading.problems import Tasks, distinct
from meu.behavior.reading.table import Ints, Table, count
from meu.behavior.tasks import Gambles, Task

_MOST_PAYOFFS = 12  # among more, some are on opposite sides by chance
_UNSEEN, _SEVERAL = -1, -2


def inferred(heads: Table, studies: list[str], draws: pd.DataFrame, context: Context) -> Tasks:
    """Each option pays what anyone drew from it. One that nobody drew leaves the task unknown."""
    labelled = "problem" in heads
    problem = heads.groups(studies + ["problem"] * labelled)
    size = max(count(draws["option"].to_numpy()), 1)
    swapped, unclear = _swapped_trials(heads, problem, draws, size)
    trial, option = draws["trial"].to_numpy(), draws["option"].to_numpy()
    seen = draws.assign(trial=problem[trial], option=np.where(swapped[trial], 1 - option, option))
    payoffs: list[list[list[float]]] = [[[] for _ in range(size)] for _ in range(count(problem))]
    for i, side, outcome in seen[~unclear[trial]].drop_duplicates().itertuples(index=False):
        payoffs[i][side].append(outcome)
    mirrored = np.unique(problem[swapped])
    payoffs += [payoffs[i][::-1] for i in mirrored.tolist()]
    # Where no column names the problem, more than two payoffs may well come from several.
    tasks: list[Task | None] = [
        Gambles(options) if all(options) and (labelled or max(map(len, options)) <= 2) else None
        for options in payoffs
    ]
    place = np.where(swapped, count(problem) + np.searchsorted(mirrored, problem), problem)
    if swapped.any():
        note = f"the options have swapped sides in {swapped.sum()} of {len(heads)} trials"
        hidden = f"; {unclear.sum()} more do not show their sides, and have no task"
        context.notes.append(note + hidden * bool(unclear.any()))
    return distinct(tasks, np.where(unclear, -1, place))


def _swapped_trials(
    heads: Table, problem: Ints, draws: pd.DataFrame, options: int
) -> tuple[Ints, Ints]:
    """Which trials have their sides the other way round, and which might."""
    turn = np.zeros(len(heads), int)
    seen = draws.assign(problem=problem[draws["trial"].to_numpy()])
    sides = seen.drop_duplicates(["problem", "outcome", "option"])
    shared = sides[sides.duplicated(["problem", "outcome"])].groupby("problem")["outcome"].nunique()
    for number, own in seen[seen["problem"].isin(shared.index[shared > 1])].groupby("problem"):
        trials = np.flatnonzero(problem == number)
        where = _where_drawn(own, trials)
        pair = None if where is None else _opposed(where)
        if where is None or pair is None:
            continue
        if options > 2:
            if (where == _SEVERAL).any(axis=0).sum() <= 1 and "problem" in heads:
                heads.fail(
                    trials[0],
                    "problem",
                    "this problem's options change places between trials. Name a column that "
                    f"identifies them, whatever their place, with {how_to_name('option')}",
                )
        elif (turns := _turns(where, pair)) is not None:
            turn[trials] = turns
    return turn == 1, turn == _UNSEEN


def _where_drawn(draws: pd.DataFrame, trials: Ints) -> Ints | None:
    """The option that gave each payoff in each trial, or None if that can show nothing."""
    payoff, payoffs = pd.factorize(draws["outcome"])
    repeats = len(draws) - len(draws.drop_duplicates(["trial", "option"]))
    # Two options that both pay 1 or 0 look like two sure ones, until they are drawn again.
    if len(payoffs) > _MOST_PAYOFFS or repeats < (6 if len(payoffs) == 2 else 1):
        return None
    cells = np.searchsorted(trials, draws["trial"].to_numpy()), payoff
    option = draws["option"].to_numpy()
    where = np.full((len(trials), len(payoffs)), _UNSEEN)
    where[cells] = option
    several = where[cells] != option
    where[cells[0][several], payoff[several]] = _SEVERAL
    return where


def _opposed(where: Ints) -> tuple[int, int] | None:
    """Two payoffs that no option ever gives together, though each turns up in several places."""
    best, most = None, 1
    apart = np.flatnonzero(~(where == _SEVERAL).any(axis=0)).tolist()
    for first, second in combinations(apart, 2):
        both = where[:, [first, second]]
        both = both[(both >= 0).all(axis=1)]
        moved = len(both) > most and (both != both[0]).any(axis=0).all()
        if moved and (both[:, 0] != both[:, 1]).all():
            best, most = (first, second), len(both)
    return best


def _turns(where: Ints, pair: tuple[int, int]) -> Ints | None:
    """1 for a trial whose sides are not those of the first that shows them, and 0 if they are."""
    first, second = where[:, pair[0]], where[:, pair[1]]
    turn = np.where(first >= 0, first, np.where(second >= 0, 1 - second, _UNSEEN))
    known = turn >= 0
    upright = np.where(where[known] >= 0, where[known] ^ turn[known, None], where[known])
    on = [((upright == side) | (upright == _SEVERAL)).any(axis=0) for side in (0, 1)]
    shared = (on[0] & on[1]) | (where == _SEVERAL).any(axis=0)
    if 2 * shared.sum() >= len(shared):
        return None
    for payoff in np.flatnonzero((on[0] ^ on[1]) & ~shared).tolist():
        shows = (turn < 0) & (where[:, payoff] >= 0)
        turn[shows] = where[shows, payoff] ^ int(on[1][payoff])
    return np.where(turn >= 0, turn ^ turn[np.argmax(turn >= 0)], _UNSEEN)
