"""A policy's way into a file and back. The work is in meu/saving/, which loads on first use."""

from typing import Any

from meu._support.files import FilePath


class Savable:
    def save(self, path: FilePath) -> None:
        """Write a file for `meu.load`. A failed save leaves any old file as it was."""
        from meu.saving.policies import save

        save(self, path)

    def export(self, path: FilePath, up_to: int | None = None) -> None:
        """Write the rule, to `up_to` draws, as a .csv or .json table for other programs."""
        from meu.saving.export import export

        export(self, path, up_to)


def load(path: FilePath) -> Any:
    """The policy or test that `save` wrote. It runs no code from the file, and does not solve.

    A damaged, foreign or newer file raises ValueError.
    """
    from meu.saving.policies import load

    return load(path)
