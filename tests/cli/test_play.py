import csv
import io
import re
import subprocess
import sys
from pathlib import Path

import pytest

import meu

ROOT = Path(__file__).parents[2]


@pytest.fixture
def play(run, monkeypatch):
    def play(flags, typed):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        return run(f"play {flags}")

    return play


def test_a_game_is_seeded_and_typos_cost_nothing(play):
    clean = play("--seed 3", "a\nb\nstop\na\n")
    messy = play("--seed 3", "x\n\n A \nB\nsotp\nSTOP\nstop\na\n")
    assert clean.status == messy.status == 0 and messy.out.count("Please type") == 4
    assert clean.out[clean.out.index("\nstep") :] == messy.out[messy.out.index("\nstep") :]
    assert re.search(r"^1 +draw A +\d+ +draw A or draw B +0\.00$", clean.out, re.MULTILINE)
    assert re.search(r"^you +2 +A ", clean.out, re.MULTILINE)


def test_the_optimal_rule_sees_the_same_draws(play):
    out = play("--options 1 --seed 5 --horizon 12", "a\n" * 13).out
    options = [meu.Option(meu.Beta(1, 1), 100, 0, name="A"), meu.Option.sure(50, name="S")]
    episode = meu.SequentialSolver(12).solve(meu.Choice(options, 1)).start()
    draws = iter(re.findall(r"A shows (\d+)", out))
    while not episode.should_stop():
        episode.observe(next(draws) == "100")
    assert re.search(rf"^optimal rule +{episode.n} +{episode.decision} ", out, re.MULTILINE)
    assert re.search(r"^you +12 +A ", out, re.MULTILINE)


@pytest.mark.parametrize("typed", ["", "a\n", "a\nstop\n"])
def test_the_input_may_end(play, typed):
    result = play("--seed 1", typed)
    assert result.status == 0 and "input ended" in result.out and "optimal rule" in result.out


def test_bad_flags(play):
    play("--options 3", "").check_error("--options")
    play("--cost nan", "").check_error("cost must be")


def test_the_psychopy_example(tmp_path):
    log = tmp_path / "draws.csv"
    command = [sys.executable, "-m", "examples.psychopy_trials", log, "--trials", "3"]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    rows = list(csv.DictReader(io.StringIO(log.read_text())))
    assert [row["trial"] for row in rows if row["choice"]] == ["1", "2", "3"]
    boxes = [meu.Option(meu.Beta(1, 1), 100, 0, name=x) for x in ("left", "right")]
    episode = meu.SequentialSolver(30).solve(meu.Choice(boxes, 0.5)).start()
    for row in rows:
        assert row["optimal_action"] == episode.best_actions[0]
        if row["outcome"]:
            episode.observe(row["outcome"] == "100", row["option"])
        else:
            episode.reset()
    scores = tmp_path / "scores.csv"
    score = [sys.executable, "-m", "meu", "score", log, "--cost", "0.5", "--output", scores]
    subprocess.run(score, cwd=ROOT, check=True, capture_output=True)
    scored = list(csv.DictReader(io.StringIO(scores.read_text())))
    drawn = [int(row["step"]) - 1 for row in rows if row["choice"]]
    assert [int(row["sample_size"]) for row in scored] == drawn
    assert all(row["loss"] for row in scored)
    assert b"File exists" in subprocess.run(command, cwd=ROOT, capture_output=True).stderr
