"""The time and the memory of one job, in a process of its own."""

import subprocess
import sys

# The high-water mark in /proc starts afresh with the new program; getrusage's is inherited.
SCRIPT = """
import re, time
import meu
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
{setup}
before, start = peak(), time.perf_counter()
{job}
print(time.perf_counter() - start, peak() - before, peak())
"""


def footprint(job, setup=""):
    """The seconds taken, the bytes that the job added to the peak, and the process's peak."""
    script = SCRIPT.format(job=job, setup=setup)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return tuple(map(float, done.stdout.split()[-3:]))
