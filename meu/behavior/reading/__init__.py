"""From files to a `Log`.

`files` gives a `table` of text, and `names` finds its columns' roles. `trials` groups the rows,
`options` and `beads` number what was drawn and chosen, and `problems` finds each trial's task.
"""

from meu.behavior.reading.read import read_log

__all__ = ["read_log"]
