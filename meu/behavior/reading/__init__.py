"""From files to a `Log`.

`files` gives a `table` of text, and knows nothing of logs. `layouts` bring it to a row for each
draw or trial, with the roles that `names` finds, and `evidence` holds that against the other
columns. `trials` groups the rows, and one of the `paradigms` reads their draws, choices and tasks.
"""

from meu.behavior.reading.read import read_log

__all__ = ["read_log"]
