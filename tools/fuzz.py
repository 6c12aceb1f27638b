"""Feed damaged policy files, problem files or logs to their readers. Needs Unix."""

import argparse
import faulthandler
import itertools
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests" / "support")]

from fuzzing import TARGETS  # noqa: E402

MOST_GROWTH = 300e6  # of the peak memory, in one case


class Hang(BaseException):
    """Not an Exception, which the command line would catch."""


def give_up(*_: object) -> None:
    raise Hang


def peak_memory() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=60, help="0 runs one case")
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    parser.add_argument("--patience", type=float, default=10, help="processor seconds for a case")
    asked = parser.parse_args()

    folder = Path(tempfile.mkdtemp(prefix="meu-fuzz-"))
    print(f"Failing cases stay in {folder}, each under its seed.", flush=True)
    faulthandler.enable()
    signal.signal(signal.SIGPROF, give_up)
    end, accepted, failed = time.monotonic() + asked.seconds, 0, 0
    for seed in itertools.count(asked.seed):
        case, before = folder / str(seed), peak_memory()
        case.mkdir()
        try:
            signal.setitimer(signal.ITIMER_PROF, asked.patience)
            try:
                accepted += TARGETS[asked.target](seed, case)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
            if (growth := peak_memory() - before) > MOST_GROWTH:
                raise MemoryError(f"the peak grew by {growth:,} bytes")
        except (Exception, Hang):
            failed += 1
            print(f"Seed {seed} failed.\n{traceback.format_exc(-4)}", flush=True)
        else:
            shutil.rmtree(case)
        if time.monotonic() >= end:
            break
    print(f"{seed + 1 - asked.seed:,} cases: {accepted:,} accepted, {failed:,} failed.")
    if not failed:
        folder.rmdir()
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
