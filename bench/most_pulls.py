"""The most pulls of two Be(1, 1) arms solved in so many seconds, with the policy kept.

Usage: python bench/most_pulls.py [SECONDS] [PULLS]

Without PULLS, one short solve is extrapolated to a size that should just fit. It is then solved.
"""

import resource
import sys
import time

import meu
from meu._support.limits import default_memory

POWER = 3.5  # of the pulls, as which the states visited grow
PILOT = 1500


def timed(pulls, max_memory):
    bandit = meu.Choice([meu.Option(meu.Beta(1, 1))] * 2, 0, population=pulls)
    started = time.perf_counter()
    policy = meu.SequentialSolver(max_memory=max_memory).solve(bandit)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts in KiB
    gap = policy.bounds[1] - policy.bounds[0]
    print(f"{pulls:,} pulls: {policy.value!r} + {gap:.1e}, {seconds:.1f} s, peak {peak:.2f} GiB")
    return seconds


def main(seconds=600, pulls=None):
    max_memory = 1.6 * default_memory()
    if pulls is None:
        pulls = int(PILOT * (0.9 * seconds / timed(PILOT, max_memory)) ** (1 / POWER)) // 100 * 100
    while True:
        try:
            return timed(pulls, max_memory)
        except meu.ProblemTooLarge as refusal:
            print(refusal)
            pulls -= 100


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
