import os
import subprocess
import sys

import pytest

import meu

SOLVE = "solve --belief beta:1,1 --utility quadratic --cost 0.001"


def module(root, line, **streams):
    command = [sys.executable, "-m", "meu", *line.split()]
    return subprocess.run(command, cwd=root, text=True, stderr=subprocess.PIPE, **streams)


def test_version(root):
    done = module(root, "--version", stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout) == (0, f"meu {meu.__version__}\n")


def test_no_arguments_give_the_help(run):
    assert run("") == run("--help") and "sprt" in run("").out


def test_help(run):
    status, out, _ = run("solve -h")
    assert status == 0 and "window:RADIUS" in out


@pytest.mark.parametrize(
    ("line", "message"),
    [("slove", "No such command"), ("solve", "give a problem file")],
)
def test_usage_errors(run, line, message):
    run(line).check_error(message)


@pytest.mark.parametrize(
    ("failure", "message", "status"),
    [
        (KeyboardInterrupt, "interrupted", 130),
        (MemoryError, "out of memory", 3),
        (RuntimeError("one\ntwo"), "unexpected RuntimeError", 1),
    ],
)
def test_a_failure_while_solving(run, monkeypatch, failure, message, status):
    def fail(self, problem):
        raise failure

    monkeypatch.setattr(meu.SequentialSolver, "solve", fail)
    run(SOLVE).check_error(message, status)


def test_broken_pipe(root):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        done = module(root, SOLVE, stdout=pipe)
    assert done.returncode == 1
    assert done.stderr.startswith("meu: error: cannot write") and done.stderr.count("\n") == 1
