"""Threads that live only as long as one call, so that a later `fork` is safe."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from meu._support.progress import Report

Piece = TypeVar("Piece")
Answer = TypeVar("Answer")
Share = Callable[[int, int], object]  # called with (worker, workers)

_MOST_THREADS = 8


def default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


class _Helper(threading.Thread):
    """Bare locks hand work over in a fraction of the time that a queue takes."""

    def __init__(self, worker: int, workers: int) -> None:
        super().__init__(daemon=True)
        self.place = worker, workers
        self.share: Share | None = None
        self.error: BaseException | None = None
        self.go, self.done = threading.Lock(), threading.Lock()
        self.go.acquire()
        self.done.acquire()

    def run(self) -> None:
        while self.go.acquire() and (share := self.share) is not None:
            try:
                share(*self.place)
            except BaseException as error:
                self.error = error
            if self.done.locked():
                self.done.release()


class Crew:
    """A context that runs each job in shares, one in the caller's thread and the rest beside it."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._helpers: list[_Helper] = []

    def __enter__(self) -> "Crew":
        return self

    def __exit__(self, *exception: object) -> None:
        for helper in self._helpers:
            helper.share = None
            if helper.go.locked():
                helper.go.release()
        for helper in self._helpers:
            helper.join()

    def run(self, share: Share) -> None:
        while len(self._helpers) < self._workers - 1:
            helper = _Helper(len(self._helpers) + 1, self._workers)
            helper.start()
            self._helpers.append(helper)
        for helper in self._helpers:
            helper.share = share
            helper.go.release()
        share(0, self._workers)
        for helper in self._helpers:
            helper.done.acquire()
            if helper.error is not None:
                raise helper.error


class _Cancelled(Exception):
    """Another thread has failed, or was interrupted."""


def share_out(
    solve: Callable[[Piece, Report], Answer],
    pieces: Sequence[Piece],
    threads: int,
    report: Report | None,
) -> list[Answer]:
    """Solve each piece in whichever thread is free. `solve` must call its second argument, with
    the share of the piece done, often enough to be stopped."""
    answers: dict[int, Answer] = {}
    places, failures = iter(range(len(pieces))), list[BaseException]()

    def work(worker: int, workers: int) -> None:
        def check(done: float) -> None:
            if failures:
                raise _Cancelled
            if report is not None and worker == 0:
                report((len(answers) + done) / len(pieces))

        try:
            for place in places:
                answers[place] = solve(pieces[place], check)
                if len(pieces) > 1:
                    check(0)
        except _Cancelled:
            pass
        except BaseException as failure:
            failures.append(failure)

    with Crew(max(min(threads, len(pieces)), 1)) as crew:
        try:
            crew.run(work)
        except BaseException as failure:  # Ctrl-C, while waiting for the others
            failures.append(failure)
    if failures:
        try:
            raise failures[0]
        finally:
            failures.clear()  # or the traceback would keep the pieces' memory in a cycle
    return [answers[place] for place in range(len(pieces))]
