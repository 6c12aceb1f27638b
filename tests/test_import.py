import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import meu

HEAVY = {"scipy", "pandas", "matplotlib", "click", "tqdm"}


def fresh(script):
    """The words that a new interpreter prints."""
    home = Path(meu.__file__).parent.parent
    return subprocess.check_output([sys.executable, "-c", script], cwd=home, text=True).split()


def test_import_loads_nothing_heavy():
    loaded = set(fresh("import sys, meu; print(*sys.modules)"))
    assert "meu._core" in loaded
    assert not loaded & HEAVY
    assert not loaded & {*meu._LAZY_NAMES.values(), *(f"meu.{x}" for x in meu._LAZY_MODULES)}


def test_sources_that_are_not_compiled_say_what_to_do(tmp_path):
    (tmp_path / "meu").mkdir()
    shutil.copy(meu.__file__, tmp_path / "meu")
    # Without site-packages, an editable install cannot supply the core.
    command = [sys.executable, "-S", "-c", "import meu"]
    failure = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "run `pip install -e .` in the clone" in failure.stderr


def test_no_public_name_needs_anything_heavy():
    assert not HEAVY & set(fresh("import sys; from meu import *; print(*sys.modules)"))


def test_an_exact_solve_loads_no_random_numbers():
    before, after = fresh(
        "import sys, numpy; print('numpy.random' in sys.modules); from meu import *\n"
        "for belief in Dirichlet([0, 1, 4]), Normal(0, 1, 1):\n"
        "    SequentialSolver(4).solve(Problem(belief, MeanPayoff(1), 0.1))\n"
        "SequentialSolver().solve(Problem(Beta(1, 1), TakeOrLeave(4, 0, 3), 0.01))\n"
        "print('numpy.random' in sys.modules)"
    )
    assert after == before  # NumPy 1 loads it by itself


def test_dir_lists_names_before_they_load():
    listed = set(fresh("import meu; print(*dir(meu))"))
    assert listed >= {*meu.__all__, *meu._LAZY_MODULES}


@pytest.mark.parametrize("name", sorted({*meu._LAZY_NAMES.values()}))
def test_any_lazy_module_may_be_the_first_to_load(name):
    assert fresh(f"import {name}; print({name}.__name__)") == [name]


def test_lazy_modules_are_attributes():
    assert fresh("import meu; print(meu.monotone.check_monotone is meu.check_monotone)") == ["True"]


def test_type_checkers_see_the_same_lazy_names():
    tree = ast.parse(Path(meu.__file__).read_text(encoding="utf-8"))
    (branch,) = (node for node in tree.body if isinstance(node, ast.If))
    typed = {alias.name: line.module for line in branch.body for alias in line.names}
    assert typed == {**meu._LAZY_NAMES, **dict.fromkeys(meu._LAZY_MODULES, "meu")}
    assert set(meu._LAZY_NAMES) <= set(meu.__all__)


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="'meu' has no attribute 'Betta'"):
        _ = meu.Betta
