"""The manual builds with no warning, and its API reference has every public name."""

import importlib
import re
import subprocess
import sys

import pytest

PAGES = {"meu": "meu", "meu.behavior": "behavior", "meu.special": "special", "meu.plot": "plot"}


@pytest.fixture(scope="module")
def site(root, tmp_path_factory):
    pytest.importorskip("mkdocstrings")
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    subprocess.run(command, cwd=root, check=True)
    return folder


@pytest.mark.parametrize("name", PAGES)
def test_every_public_name_is_described(site, name):
    module = importlib.import_module(name)
    page = (site / "api" / PAGES[name] / "index.html").read_text(encoding="utf-8")
    public = [each for each in module.__all__ if f"{name}.{each}" not in PAGES]
    assert set(public) <= set(re.findall(rf'id="{name}\.(\w+)"', page))
    assert [each for each in public if not getattr(module, each).__doc__] == []
    assert "<blockquote>" not in page  # an example that was not fenced


def test_the_ufuncs_have_their_text(site):
    page = (site / "api" / "special" / "index.html").read_text(encoding="utf-8")
    assert "betabinom_pmf(k, n, a, b" in page
