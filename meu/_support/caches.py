"""Bounded caches. They are plain dicts, so that a result that holds one still pickles."""

from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def remember(cache: dict[K, V], key: K, value: V, most: int) -> V:
    """Store and return `value`. A full cache is emptied, which is safe between threads."""
    if len(cache) >= most:
        cache.clear()
    cache[key] = value
    return value
