import json
import shlex
from typing import NamedTuple

import pytest

from meu.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} in JSON"))

    def check_error(self, message, status=2):
        assert self.status == status
        assert self.err.startswith("meu: error: ") and self.err.count("\n") == 1
        assert message in self.err


@pytest.fixture
def run(capsys):
    def run(line, *paths):
        status = main([*shlex.split(line), *map(str, paths)])
        return Run(status, *capsys.readouterr())

    return run
