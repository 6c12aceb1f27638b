import doctest
import importlib
import pkgutil

import pytest

import meu

MODULES = [
    module.name
    for module in pkgutil.walk_packages(meu.__path__, "meu.")
    if not module.name.endswith("__main__")
]


@pytest.mark.parametrize("name", ["meu", *MODULES])
def test_examples_in_docstrings(name):
    assert doctest.testmod(importlib.import_module(name)).failed == 0
