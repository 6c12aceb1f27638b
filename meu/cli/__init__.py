"""The `meu` command.

Flags (`options`, `shorthand`) and files (`files`) give the same plain dict, a spec. `jobs` turns
a spec into a problem and its settings, by the tables in `catalog`. `reports` solve and describe
it, and each of `commands` joins these steps.
"""

from meu.cli.app import main

__all__ = ["main"]
