"""A real SIGINT, sent while a long job runs. Time is the process's own, so load does not count."""

import gc
import os
import signal
import threading
import time

import numpy as np
import pytest
from heap import SANITIZED, heap_bytes
from scipy import sparse, stats

import meu
from meu import Beta, Choice, Dirichlet, Normal, Option, Problem

PATIENCE = 10 if SANITIZED else 1
FLAT, TAKE, URN = Beta(1, 1), meu.TakeOrLeave(1, -1), Dirichlet([0, 1, 4])
GRID = meu.Grid(np.linspace(0.001, 0.999, 500), np.full(500, 1 / 500))
FINITE = meu.Finite([0.5, 0.5], [[0.34, 0.33, 0.33], [0.33, 0.33, 0.34]])
GUESS = meu.UtilityMatrix([[1, 0], [0, 1]])
ROOM = {"max_memory": 4e9, "progress": False}


def best(problem, horizon=None):
    return lambda: meu.SequentialSolver(horizon, threads=2, **ROOM).solve(problem)


def fixed(problem):
    return lambda: meu.FixedSampleSolver(**ROOM).solve(problem)


def myopic(problem, **settings):
    return lambda: meu.MyopicSolver(**settings, **ROOM).solve(problem).value


def ring(size=100_000):
    steps = sparse.diags([0.5] * 4, [1, -1, size - 1, 1 - size], (size, size), "csr")
    return meu.StoppingProblem.from_arrays(steps, np.sin(np.arange(size) / 3e3), 1e-12)


def surface():
    shapes = np.linspace(1, 3, 200)
    meu.FixedSampleSolver(threads=2, **ROOM).solve_grid(TAKE, shapes, shapes[:, None], 1e-8)


def close_hypotheses():
    return meu.HypothesisTest(stats.norm(), stats.norm(0.02), type1_loss=1, type2_loss=1, cost=1e-7)


JOBS = {
    "beta": best(Problem(FLAT, TAKE, 2e-8)),
    "beta, estimates": best(Problem(FLAT, meu.AbsoluteLoss(), 1e-7)),
    "beta, myopic": myopic(Problem(FLAT, meu.AbsoluteLoss(), 1e-7)),
    "beta, fixed": fixed(Problem(FLAT, meu.AbsoluteLoss(), 1e-8)),
    "grid": best(Problem(GRID, meu.AbsoluteLoss(), 1e-9), 8000),
    "grid, fixed": fixed(Problem(GRID, meu.QuadraticLoss(), 1e-9)),
    "surface": surface,
    "finite": best(Problem(FINITE, GUESS, 1e-7), 1200),
    "finite, fixed": fixed(Problem(FINITE, GUESS, 5e-4)),
    "dirichlet": best(Problem(URN, meu.MeanPayoff(1.7), 1e-6), 1500),
    "dirichlet, fixed": fixed(Problem(URN, meu.MeanPayoff(1.7), 1e-6)),
    "normal": best(Problem(Normal(0, 1, 30), meu.MeanPayoff(), 1e-6)),
    "normal pair": best(Choice([Option(Normal(0, 1, 3))] * 2, 1e-4, 1e-4), 200),
    "pair": best(Choice([Option(FLAT)] * 2, 3e-5)),
    "pair, fixed": fixed(Choice([Option(FLAT), Option(Beta(2, 1))], 1e-9)),
    "wide": best(Choice([Option(Beta(1, b)) for b in (1, 1.1, 1.2)], 1e-4), 60),
    "wide, myopic": myopic(Choice([Option(FLAT)] * 4, 1e-4), lookahead=8),
    "wide, batches": myopic(Choice([Option(FLAT)] * 4, 1e-6), batch=True),
    "one long batch": myopic(Choice([Option(FLAT)] * 2, 1e-18), batch=True),
    "urns": best(Choice([Option(URN)] * 2, 1e-4), 35),
    "chain": best(ring(), 20_000),
    "chain, uncapped": best(ring()),
    "hypotheses": lambda: meu.SPRTSolver(20_000).solve(close_hypotheses()),
    "wald": lambda: meu.wald_sprt(*map(stats.bernoulli, (0.5, 0.501)), 1e-3, 1e-3).expected_samples,
    "predictive": lambda: GRID.predictive(20_000_000),
    "monotone": lambda: meu.check_monotone(Problem(FLAT, meu.AbsoluteLoss(), 1e-7), horizon=4000),
}


def interrupt(job, after):
    """The seconds of work that `job` does past a SIGINT that is due `after` so many."""
    due, over = time.process_time() + after, threading.Event()

    def press():
        while time.process_time() < due:
            if over.wait(0.005):
                return
        os.kill(os.getpid(), signal.SIGINT)

    finger = threading.Thread(target=press)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        finger.start()
        job()
    except KeyboardInterrupt:
        return time.process_time() - due
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        over.set()
        finger.join()
        signal.signal(signal.SIGINT, previous)
    pytest.fail("the job ended without being interrupted")


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize("name", JOBS)
def test_ctrl_c_stops_the_job_and_leaves_nothing_behind(name):
    threads = set(threading.enumerate())

    def growth():
        before = heap_bytes()
        assert interrupt(JOBS[name], 0.15) < PATIENCE
        return heap_bytes() - before

    gc.disable()  # memory must come back at once, and not wait in a cycle
    try:
        assert any(growth() < 30_000 for _ in range(4))  # imports and caches grow only at first
    finally:
        gc.enable()
    assert set(threading.enumerate()) <= threads
