"""Sample sizes fixed in advance: the face that users see, and what each engine's curve shares."""

from meu.design.face import Design

__all__ = ["Design"]
