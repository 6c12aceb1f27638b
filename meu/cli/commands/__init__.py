"""One command a file."""

from meu.cli.commands.solve import solve

COMMANDS = [solve]
