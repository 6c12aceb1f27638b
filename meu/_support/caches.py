"""Caches. They are plain dicts, so that a result that holds one still pickles."""

import functools
from typing import TYPE_CHECKING, TypeVar

K = TypeVar("K")
V = TypeVar("V")

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Without the lock that Python has before 3.12, which a small solve would notice."""

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value


def remember(cache: dict[K, V], key: K, value: V, most: int) -> V:
    """Store and return `value`. A full cache is emptied, which is safe between threads."""
    if len(cache) >= most:
        cache.clear()
    cache[key] = value
    return value
