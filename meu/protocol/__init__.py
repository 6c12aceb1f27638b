"""The tables that a study's protocol states, for a design and a policy alike."""

from meu.protocol.boundaries import BoundaryTable
from meu.protocol.characteristics import OperatingCharacteristics

__all__ = ["BoundaryTable", "OperatingCharacteristics"]
