"""The shapes in which programs and people write logs."""

from meu.behavior.reading.context import Context
from meu.behavior.reading.layouts.base import Layout
from meu.behavior.reading.layouts.cells import DrawAgain, OptionInOutcome
from meu.behavior.reading.layouts.events import Events
from meu.behavior.reading.layouts.jspsych import JsPsych
from meu.behavior.reading.layouts.psychopy import PsychoPy
from meu.behavior.reading.layouts.qualtrics import Qualtrics
from meu.behavior.reading.layouts.wide import WideDraws, WideTrials
from meu.behavior.reading.table import Table

# In order. The first see the file's own headers, and the others see columns named for their roles.
BEFORE_ROLES: tuple[Layout, ...] = (Qualtrics(), WideTrials(), WideDraws())
AFTER_ROLES: tuple[Layout, ...] = (OptionInOutcome(), Events(), JsPsych(), PsychoPy(), DrawAgain())


def tidy(table: Table, context: Context) -> Table:
    """A row for each draw or trial, with columns named for their roles."""
    table = context.names.apply(_through(BEFORE_ROLES, table, context))
    return _through(AFTER_ROLES, table, context)


def _through(layouts: tuple[Layout, ...], table: Table, context: Context) -> Table:
    for layout in layouts:
        if (tidied := layout.tidy(table, context)) is not None:
            table = tidied
            context.layouts.append(layout.name)
    return table
