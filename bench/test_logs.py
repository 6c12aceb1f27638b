"""Reading a log of 178,704 draws and 56 columns, and one ten times as long; scoring it."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

from meu.behavior import read_log, score

LOG = Path(__file__).parents[2] / "shared/data/wulff2018-six-problems/six-problems.txt.gz"
pytestmark = pytest.mark.skipif(not LOG.exists(), reason="the published log is not in ../shared")


@pytest.fixture(scope="module")
def longer(tmp_path_factory):
    """Ten copies, each with studies of its own."""
    path = tmp_path_factory.mktemp("logs") / "longer.txt.gz"
    with gzip.open(LOG, "rt") as original, gzip.open(path, "wt", compresslevel=1) as file:
        header, *rows = original
        file.write(header)
        for copy in range(10):
            for row in rows:
                index, paper, rest = row.split(' "', 2)
                file.write(f'{index} "{paper} "{copy}-{rest}')
    yield path
    path.unlink()


def test_against_a_bare_read(race):
    race(
        "Read a log of 178,704 draws, against pandas.read_csv",
        lambda: read_log(LOG),
        lambda: pd.read_csv(LOG, sep=" "),
        lambda log, frame: log.draws["outcome"].tolist() == frame["outcome"].tolist(),
        target=1 / 3,
        rounds=3,
    )


@pytest.mark.parametrize("payoffs", ["unknown", "known"])
def test_scoring(benchmark, figure, payoffs):
    log = read_log(LOG).where(type="free")
    scores = benchmark.pedantic(score, (log,), {"cost_share": 0.001, "payoffs": payoffs}, rounds=1)
    assert scores.trials["loss"].notna().sum() == 4848
    if benchmark.stats is not None:
        seconds = benchmark.stats.stats.median
        verdict = f"{seconds:.3g} s, target 120 s" + " MISSED" * (seconds > 120)
        figure(f"Score 4,848 trials with {payoffs} payoffs, at a cost share of 0.001", verdict)


def test_growth(race, longer):
    race(
        "Read a log ten times as long, against reading it ten times",
        lambda: len(read_log(longer)),
        lambda: sum(len(read_log(LOG)) for _ in range(10)),
        lambda once, summed: once == summed,
        target=0.8,
        rounds=1,
    )
