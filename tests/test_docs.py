"""Every `pycon` and `console` example in the README and the manual prints what the page shows."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from meu.cli import main

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```pycon\n(.*?)^```", re.MULTILINE | re.DOTALL)
CONSOLE = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ meu\b((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = [page for page in MANUAL if BLOCK.search(page.read_text(encoding="utf-8"))]


def commands(page):
    """Each `$ meu` line's arguments, with the output shown under it."""
    return COMMAND.findall("".join(CONSOLE.findall(page.read_text(encoding="utf-8"))))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    source = "\n".join(BLOCK.findall(page.read_text(encoding="utf-8")))
    examples = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("page", list(filter(commands, MANUAL)), ids=lambda page: page.name)
def test_commands(page, tmp_path, monkeypatch, capsys):
    """`...` in the page stands for any text, and a command shown without output must succeed."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    for arguments, shown in commands(page):
        status = main(shlex.split(arguments.replace("\\\n", " "), comments=True))
        printed = "".join(capsys.readouterr())
        assert (status != 0) == ("meu: error:" in shown), printed
        flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
        assert doctest.OutputChecker().check_output(shown or "...", printed, flags), printed
