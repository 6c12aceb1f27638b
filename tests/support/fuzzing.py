"""Seeded damage to policy files, problem files and logs. Each seed is one case, and one that ends
in anything but a result or a clean refusal raises."""

import contextlib
import io
import json
import random
import re
import warnings
from pathlib import Path
from unittest import mock

import damage
import numpy as np
from saved_cases import CASES
from study_cases import STUDIES

import meu
from meu._support import limits
from meu.cli import main

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.toml"))
LOGS = sorted((Path(__file__).parents[1] / "behavior" / "logs").iterdir())
CELLS = ["", " ", "NA", "x", "A", "B", "R", "=1+1", "1,5", '"', "A:", ":", "é", "\0", "50%", "1:0"]
MEMORY, WORK = 20_000_000, 3e8

NUMBERS = ["0", "-1", "1", "2", "0.5", "-0.0", "1e-8", "1e-12", "1e-300", "5e-324", "1e12", "1e300"]
NUMBERS += ["1.7e308", "-1.7e308", "nan", "inf", "-inf", "2147483648", str(2**63), "9" * 400]
VALUES = ["true", '""', '"x"', '"1"', "[]", "[[]]", "[1]", "[1, [2]]", '["a", "a"]', "{}", "[{}]"]
VALUES += ["{ a = 1 }", "2020-01-01", "07:30:00", '"beta:1"', '"norm:0,1"', '"\\u0000\\n"', '"é"']
KEYS = ["horizon", "tol", "lookahead", "runs", "cost", "switch_cost", "kind", "risk", "scale"]
KEYS += ["acts", "min_samples", "discount", "alpha", "loc", "unseen", "name", "sure"]
KEYS += ["looks", "population", "setup_cost", "look_cost", "draws_pay"]
NUMBER = re.compile(r"(?<![\w.])-?\d+(\.\d+)?")
ITEM = re.compile(r'"[^"]*"|\[[^\[\]a-z]*\]|(?<== ).*')


@contextlib.contextmanager
def small_machine():
    """Large jobs are refused early, so whatever still takes long is a fault. So is a warning."""
    with (
        mock.patch.object(limits, "_machine_memory", lambda: 2 * MEMORY),
        mock.patch.object(limits, "MAX_WORK", WORK),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("error")
        yield


def first_draws(policy):
    """Observations to offer an episode, of which it may refuse any."""
    options = getattr(getattr(policy, "problem", None), "labels", [None])
    return [(outcome, option) for outcome in (1, 0, 4, 2, "x", "b") for option in options] * 2


def question(policy, states):
    def walk():
        episode = policy.start()
        for draw in first_draws(policy):
            with contextlib.suppress(ValueError, TypeError):
                episode.observe(*draw)
            episode.should_stop()
        return episode.decision

    yield walk
    for name in ("should_stop", "decision", "action_values"):
        if name != "action_values" or hasattr(policy, "value"):  # Wald's test has no values
            for state in states[:3]:
                yield lambda name=name, state=state: getattr(policy, name)(*state)
    for name in ("sample_size_distribution", "act_probabilities", "__repr__"):
        yield getattr(policy, name)


def nudge(header, rng):
    """Change one number for another of its type, which more often gets past the checks."""
    parts = [header[key] for key in ("problem", "settings", "policy")]
    node, key = rng.choice(
        [(x, key) for x, key in damage.places(parts) if type(x[key]) in (int, float, type(None))]
    )
    old = node[key] or 0
    if isinstance(old, float):
        node[key] = rng.choice([0.0, -old, old / 2, old * 2, 1e-12, 1e12, 1e-300, 1e300])
    else:
        node[key] = rng.choice([None, 0, old - 1, old + 1, 2 * old, 1000, 2**31, 2**53])


def policy_file(seed, folder):
    """Returns whether the file was accepted."""
    rng = random.Random(seed)
    name = rng.choice(sorted(CASES | STUDIES))
    header, arrays = damage.split(name)
    if nudged := rng.random() < 0.5:
        nudge(header, rng)
    for _ in range(rng.choice([1, 1, 1, 2, 3]) - nudged):
        changed = json.loads(json.dumps(header))
        with contextlib.suppress(TypeError, ValueError, LookupError, AttributeError, OverflowError):
            damage.mutate(changed, arrays, rng)  # fails if the index of arrays is already spoilt
            header = changed
    path = folder / "case.meu"
    path.write_bytes(damage.sealed(header, arrays))
    with small_machine():
        try:
            policy = meu.load(path)
        except ValueError as error:
            assert str(error).startswith("cannot load"), error
            return False
        for ask in question(policy, (CASES | STUDIES)[name][1]):
            # Stored numbers that are absurd but well formed may overflow.
            with contextlib.suppress(ValueError), np.errstate(all="ignore"):
                ask()
    return True


def mutate_lines(lines, rng):
    i, kind = rng.randrange(len(lines)), rng.random()
    text = "\n".join(lines)
    if kind < 0.75:
        pattern, pool = (NUMBER, NUMBERS) if kind < 0.55 else (ITEM, VALUES + NUMBERS[:4])
        found = rng.choice(list(pattern.finditer(text)))
        return (text[: found.start()] + rng.choice(pool) + text[found.end() :]).split("\n")
    if kind < 0.9:
        lines.insert(rng.choice([0, i]), f"{rng.choice(KEYS)} = {rng.choice(NUMBERS + VALUES)}")
    elif kind < 0.94:
        del lines[i]
    elif kind < 0.97:
        lines.insert(i, rng.choice(rng.choice(EXAMPLES).read_text("utf-8").splitlines()))
    else:
        lines[i] = lines[i][: rng.randrange(len(lines[i]) + 1)]
    return lines


def solve_text(text, folder, *flags):
    """The exit status of `meu solve`, and its message."""
    path, out, err = folder / "case.toml", io.StringIO(), io.StringIO()
    path.write_text(text, "utf-8")
    with small_machine(), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(["solve", str(path), "--max-memory", str(MEMORY), *flags])
    message = err.getvalue()
    assert status in (0, 2, 3) and "out of memory" not in message, message
    if status:
        assert message.startswith("meu: error: ") and message.count("\n") == 1, message
    return status, message


def problem_file(seed, folder):
    """Returns whether the file was accepted."""
    rng = random.Random(seed)
    lines = rng.choice(EXAMPLES).read_text("utf-8").splitlines()
    lines = [line for line in lines if line and not line.startswith(("#", "title"))]
    for _ in range(rng.choice([1, 1, 2])):
        lines = mutate_lines(lines, rng)
    return solve_text("\n".join(lines), folder, *rng.choice([[], ["--json"]]))[0] == 0


def log_file(seed, folder):
    """Returns whether the file was accepted."""
    from meu.behavior import read_log

    rng = random.Random(seed)
    source = rng.choice(LOGS)
    mark = "\t" if source.suffix == ".tsv" else ","
    rows = [line.split(mark) for line in source.read_text("utf-8").splitlines()]
    for _ in range(rng.choice([1, 1, 2, 4])):
        row, kind = rng.choice(rows), rng.random()
        place = rng.randrange(len(row))
        if kind < 0.6:
            row[place] = rng.choice([*CELLS, *NUMBERS, rng.choice(rng.choice(rows))])
        elif kind < 0.75:
            rows.insert(rng.randrange(len(rows)), list(row))
        elif kind < 0.85:
            rows = rows[: rng.randint(1, len(rows))]
        else:
            rows = [x[:place] + x[place + 1 :] or [""] for x in rows]
    path = folder / source.name
    path.write_text("\n".join(map(mark.join, rows)), "utf-8")
    with small_machine():
        try:
            return bool(repr(read_log(path)))
        except ValueError as error:
            assert source.name in str(error) or "column" in str(error), error
            return False


TARGETS = {"policies": policy_file, "problems": problem_file, "logs": log_file}
