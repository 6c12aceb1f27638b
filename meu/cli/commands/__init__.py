"""One command a file."""

from meu.cli.commands.fit import fit
from meu.cli.commands.gittins import gittins
from meu.cli.commands.monotone import monotone
from meu.cli.commands.play import play
from meu.cli.commands.score import score
from meu.cli.commands.simulate import simulate
from meu.cli.commands.solve import solve
from meu.cli.commands.sprt import sprt
from meu.cli.commands.voi import voi

COMMANDS = [solve, monotone, sprt, gittins, voi, play, score, fit, simulate]
