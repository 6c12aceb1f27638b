"""What the cells of a log mean, for each kind of task."""

from meu.behavior.reading.paradigms.base import Meaning, Paradigm, Trials
from meu.behavior.reading.paradigms.beads import BeadsParadigm
from meu.behavior.reading.paradigms.sampling import SamplingParadigm

__all__ = ["PARADIGMS", "Meaning", "Trials"]

PARADIGMS: tuple[Paradigm, ...] = (BeadsParadigm(), SamplingParadigm())  # the first that fits
