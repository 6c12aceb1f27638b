import pytest

from meu._support import text


@pytest.mark.parametrize("name", ["10\u00a0%", "1\u202f000", "👩\u200d🔬", "a\u200cb", "a\u3000b"])
def test_harmless_characters_are_kept(name):
    assert text.cell(name) == name


def test_controls_are_shown():
    assert text.cell("\x1b\n\x9b\u2028\u202e\udc80") == r"\x1b\n\x9b\u2028\u202e\udc80"


def test_columns_line_up_on_a_terminal():
    assert text.table([("石油", 1), ("e\u0301", 22)]) == "石油   1\ne\u0301     22"
