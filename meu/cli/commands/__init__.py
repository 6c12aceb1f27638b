"""One command a file."""

from meu.cli.commands.monotone import monotone
from meu.cli.commands.play import play
from meu.cli.commands.solve import solve
from meu.cli.commands.sprt import sprt

COMMANDS = [solve, monotone, sprt, play]
