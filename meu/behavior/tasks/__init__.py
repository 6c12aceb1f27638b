"""What participants face in a trial."""

from meu.behavior.tasks.base import State, Task
from meu.behavior.tasks.beads import Beads
from meu.behavior.tasks.gambles import Gambles
from meu.behavior.tasks.normal import NormalOptions

__all__ = ["Beads", "Gambles", "NormalOptions", "State", "Task"]
