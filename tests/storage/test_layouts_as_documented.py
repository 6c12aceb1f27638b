"""Readers written from docs/policy-format.md alone, held against the policies."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest

import meu

KEPT = Path(__file__).parent / "format1"


def opened(name):
    path = KEPT / f"{name}.meu"
    data = path.read_bytes()
    end = 24 + int.from_bytes(data[16:24], "little")
    header = json.loads(data[24:end])
    table = header["policy"]
    for key, value in table.items():
        if isinstance(value, dict) and "array" in value:
            x = header["arrays"][value["array"]]
            flat = np.frombuffer(data, x["dtype"], math.prod(x["shape"]), end + x["offset"])
            table[key] = flat.reshape(x["shape"]).tolist()
    return table, meu.load(path)


def states(m, depth):
    return [x for x in itertools.product(range(depth), repeat=m) if 0 < sum(x) < depth]


def rank(counts):
    return sum(math.comb(s + i, i + 1) for i, s in enumerate(itertools.accumulate(counts[:-1])))


def next_place(policy, counts, last):
    labels = policy.problem.labels
    found = policy.next_option(*zip(counts[::2], counts[1::2], strict=True), last=labels[last])
    return None if found is None else labels.index(found)


def preferred(best, last):
    return last if last in best else min(best, default=None)


def test_counts():
    table, policy = opened("dirichlet")
    seen = set()
    for counts in states(3, 6):
        n = sum(counts)
        for first, packed in table["runs"][table["ends"][n + 1] : table["ends"][n]]:
            if 0 <= rank(counts) - first < packed // 4 and packed % 4 < 2:
                assert policy.should_stop(*counts) == (packed % 4 == 0)
                seen.add(packed % 4)
    assert seen == {0, 1}


@pytest.mark.parametrize("name", ["pair", "like-pair"])
def test_pair(name):
    table, policy = opened(name)
    places, size, seen = {}, 0, set()
    for n, (least, most) in enumerate(table["edges"]):
        for first in range(least, most + 1):
            places[n * (n + 1) // 2 + first] = size
            size += min(first, n - first) + 2
    for counts, last in itertools.product(states(4, 6), range(2)):
        n, ups, draws = sum(counts), counts[::2], (sum(counts[:2]), sum(counts[2:]))
        block = n * (n + 1) // 2 + (min(draws) if table["symmetric"] else draws[0])
        row = int(draws[0] > draws[1])
        if not draws[last] or block not in places:
            continue
        r = places[block] + ups[row]
        assert table["lows"][r] < 2**15
        c = ups[1 - row] - table["lows"][r]
        g, code = table["starts"][r] + c // 4, 0
        if c >= 0 and g < table["starts"][r + 1]:
            byte = (table["first_group"][block] + g) * table["lasts"]
            code = table["codes"][byte + (table["lasts"] == 2 and last != row)] >> c % 4
        found = preferred([x for x, bit in ((row, 1), (1 - row, 16)) if code & bit], last)
        assert found == next_place(policy, counts, last)
        seen.add(found)
    assert seen == {None, 0, 1}


def test_wide_choice():
    table, policy = opened("wide-choice")
    bits, seen = sum(word << 64 * i for i, word in enumerate(table["words"])), set()
    for counts, last in itertools.product(states(6, table["depth"]), range(3)):
        if counts[2 * last] + counts[2 * last + 1]:
            entry = bits >> 4 * (3 * (math.comb(sum(counts) + 5, 6) + rank(counts)) + last)
            found = preferred([i for i in range(3) if entry >> i & 1], last)
            assert found == next_place(policy, counts, last)
            seen.add(found)
    assert seen == {None, 0, 1, 2}
