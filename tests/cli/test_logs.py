import subprocess
import sys

import click
import pytest

from meu.behavior import Beads
from meu.cli.logs import as_log, log_options

command = click.command()(log_options(lambda **flags: as_log(**flags)))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("vp,age,beads_seen,choice\n007,20,3,B\n8,30,4,G\n9,40,,G\n")
    (tmp_path / "b.csv").write_text("vp,age,beads_seen,choice\n007,50,6,B\n")
    return lambda line: command.main(
        ["--column", "subject=vp", *line.split()], standalone_mode=False
    )


def test_flags(run, capsys):
    log = run("a.csv --majority 0.7 --right 10 --max-beads 10 --options G,B")
    assert log.tasks == (Beads(0.7, 10, 0, 10, ("G", "B")),)
    assert capsys.readouterr().err == "meu: left out 1 row: no sample size\n"


@pytest.mark.parametrize(
    ("flags", "sizes"),
    [
        ("--where subject=007", [3, 6]),
        ("--where age=20 --where Age=30.0", [3, 4]),
        ("--where subject=007 --where file=b.csv", [6]),
    ],
)
def test_where(run, flags, sizes):
    assert run(f"*.csv {flags}").trials["sample_size"].tolist() == sizes


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--where age", "must be COLUMN=VALUE"),
        ("--where age=21", "its values are 20, 30"),
        ("--where sex=f", "no column 'sex'"),
        ("--where age=20 --where subject=8", "no trial meets"),
        ("--right 10", "need --majority"),
    ],
)
def test_bad_flags(run, flags, message):
    with pytest.raises(ValueError, match=message):
        run(f"a.csv {flags}")


def test_pandas_waits_until_a_log_is_read():
    code = "import sys, meu.cli.logs; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_bead_cost_jars_and_a_denied_column(run, tmp_path):
    (tmp_path / "c.csv").write_text("vp,ratio,sequence,choice\n1,0.2,RRB,X\n")
    log = run("c.csv --majority 0.7 --bead-cost 0.05 --jars X=R,Y=B --column majority=")
    assert log.tasks == (Beads(0.7, colours=("B", "R"), cost=0.05),)
    assert log.trials["choice"].tolist() == [1]
