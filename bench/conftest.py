"""Every benchmark is a race between meu and a baseline. The run ends with a table of ratios."""

import pytest

RACES = {}
FIGURES = []


@pytest.fixture(params=["meu", "baseline"])
def race(request, benchmark):
    """`race(label, ours, baseline, agree, target)` times two functions of no arguments.

    `agree` is first called with both results, and must be true. `target` is the least ratio of
    the baseline's median time to ours. Slow races give a number of `rounds`.
    """

    def run(label, ours, baseline, agree, target=None, rounds=None):
        if label not in RACES:
            assert agree(ours(), baseline()), f"the two sides of {label!r} disagree"
            RACES[label] = {"target": target}
        benchmark.group = label
        function = ours if request.param == "meu" else baseline
        if rounds is None:
            benchmark(function)
        else:
            benchmark.pedantic(function, rounds=rounds)
        if benchmark.stats is not None:
            RACES[label][request.param] = benchmark.stats.stats.median

    return run


@pytest.fixture
def figure():
    """`figure(label, text)` adds a measurement that is not a ratio, such as memory."""
    return lambda label, text: FIGURES.append(f"{label}: {text}")


def duration(seconds):
    for unit in ("s", "ms", "µs"):
        if seconds >= 1:
            return f"{seconds:.3g} {unit}"
        seconds *= 1000
    return f"{seconds:.3g} ns"


def pytest_terminal_summary(terminalreporter):
    write = terminalreporter.write_line
    terminalreporter.section("ratios of median times")
    write("| Work | meu | Baseline | Ratio | Target |")
    for label, entry in RACES.items():
        if "meu" in entry and "baseline" in entry:
            ours, theirs, target = entry["meu"], entry["baseline"], entry["target"]
            ratio = theirs / ours
            verdict = "" if target is None else f"{target:.3g}×" + " MISSED" * (ratio < target)
            shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
            write(f"| {label} | {duration(ours)} | {duration(theirs)} | {shown}× | {verdict} |")
    for line in FIGURES:
        write(line)
