"""Published logs give the counts and medians of their studies."""

from pathlib import Path

import pytest

from meu.behavior import Beads, Gambles, NormalOptions, read_log

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the published logs are not in ../shared")


def counts(log):
    people = log.trials[list(log.person)].drop_duplicates()
    assert not log.left_out
    if log.draws is not None:
        assert len(log.draws) == log.trials["sample_size"].sum()
    return len(people), len(log), log.trials["sample_size"].sum()


def test_hertwig():
    log = read_log(DATA / "hertwig2004" / "hertwig2004_trialdata.csv")
    assert counts(log) == (50, 150, 3136)
    assert log.trials["sample_size"].median() == 15
    first = (log.trials["choice"] == 0).groupby(log.trials["problem"]).mean()
    assert first.tolist() == pytest.approx([0.88, 0.44, 0.28, 0.56, 0.20, 0.12])
    assert log.tasks[log.where(problem=3).trials["task"][0]] == Gambles([[-3], [-32, 0]])


def test_frey():
    kinds = ("sampling", "ProblemTable", "choice")
    log = read_log(*(sorted(DATA.glob(f"frey2014/Frey14_{kind}_*")) for kind in kinds))
    assert counts(log) == (161, 1204, 47329)
    assert log.trials.groupby("file")["sample_size"].median().tolist() == [28, 32, 44, 32, 40, 4]
    assert log.trials["choice"].notna().all()
    assert log.tasks[0] == Gambles([[4, 0], [3]], [[0.8, 0.2], [1]])


def test_wulff():
    log = read_log(DATA / "wulff2018-six-problems" / "six-problems.txt.gz")
    assert counts(log)[1:] == (6334, 178704)
    assert log.person == ("id", "subject")
    assert log.trials["id"][0] == "122.0"
    free = log.where(type="free")
    assert counts(free)[:2] == (996, 4848)
    assert free.trials["sample_size"].median() == 16


def test_markant():
    folder = DATA / "markant-cost"
    log = read_log(folder / "results_v3.csv", folder / "problems_normal.csv")
    assert counts(log)[:2] == (100, 2400)
    assert log.trials.groupby("cost")["sample_size"].median().to_dict() == {"low": 7, "high": 2}
    assert all(isinstance(task, NormalOptions) for task in log.tasks)
    means = [log.tasks[task].means for task in log.trials["task"]]
    best = [pair[i] == max(pair) for pair, i in zip(means, log.trials["choice"], strict=True)]
    assert best == (log.trials["choseH"] == 1).tolist()
    assert (read_log(folder / "results_v3.csv").trials["task"] == -1).all()


@pytest.mark.parametrize("task", [None, Beads(0.7, 10, 0, 10)])
def test_beads(task):
    log = read_log(DATA / "club-beads" / "trials.csv", task)
    assert counts(log)[1] == len(log.trials[["file_no", "trial"]].drop_duplicates()) == 248
    assert log.trials["sample_size"].median() == 5
    assert log.draws["outcome"][:5].tolist() == [0, 1, 0, 0, 1]
    assert log.tasks == (() if task is None else (Beads(0.7, 10, 0, 10, ("B", "G")),))
