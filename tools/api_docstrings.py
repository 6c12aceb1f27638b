"""Griffe extensions that prepare docstrings for the API reference."""

import re
from typing import Any

import griffe

from meu import special

EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


class FenceExamples(griffe.Extension):
    """Markdown would read >>> as a quote."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring is not None:
            obj.docstring.value = EXAMPLE.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)


class DescribeUfuncs(griffe.Extension):
    """A stub cannot hold a ufunc's docstring. Its first paragraph is NumPy's generic signature."""

    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        for name in special.__all__:
            ufunc = pkg["_core"][name]
            ufunc.docstring = griffe.Docstring(getattr(special, name).__doc__.split("\n\n", 1)[1])
            ufunc.labels.clear()
