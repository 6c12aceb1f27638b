"""Files are taken apart and put together here from docs/policy-format.md alone."""

import contextlib
import hashlib
import json
import os
import random
import struct
from pathlib import Path

import numpy as np
import pytest
from saved_cases import CASES

import meu

KEPT = Path(__file__).parent / "format1"
ROUNDS = int(os.environ.get("MEU_MUTATIONS", 25))
ODD = [None, True, -1, 0, 1, 2, 3, 2**31, 2**62, 10**30, 0.5, -1e300, 1e300, "x", [], {}, [[]]]
ODD += [{"float": "nan"}, {"float": "inf"}, {"array": "missing"}, "pair", "beta", "int32"]


def split(name):
    data = (KEPT / f"{name}.meu").read_bytes()
    (length,) = struct.unpack_from("<Q", data, 16)
    return json.loads(data[24 : 24 + length]), bytearray(data[24 + length : -32])


def sealed(header, arrays, version=1):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    data = b"\x89MEU\r\n\x1a\n" + struct.pack("<QQ", version, len(text)) + text + arrays
    return data + hashlib.sha256(data).digest()


@pytest.fixture
def load(tmp_path):
    def load(data):
        (tmp_path / "policy.meu").write_bytes(data)
        return meu.load(tmp_path / "policy.meu")

    return load


def test_every_cut_and_flip_is_refused(load):
    data = sealed(*split("binary"))
    assert load(data).value == pytest.approx(3.05499, abs=1e-5)
    for i in range(0, len(data), 3):
        for damaged in (data[:i], data[:i] + bytes([data[i] ^ 4]) + data[i + 1 :]):
            with pytest.raises(ValueError, match="cannot load"):
                load(damaged)


def test_causes_are_named(load):
    header, arrays = split("binary")
    for data, cause in [
        (b"", "not a file written by"),
        (b"\x80\x04a pickle" * 20, "not a file written by"),
        (sealed(header, arrays, 2), "newer"),
        (sealed(header, arrays) + b"\n", "checksum"),
        (sealed(header, arrays + bytes(8)), "do not fill"),
        (sealed(b"[" * 100_000, b""), "not that of a policy"),
    ]:
        with pytest.raises(ValueError, match=cause):
            load(data)


@pytest.mark.parametrize("name", ["describe", "os", "__class__", "norm.pdf", "rv_continuous"])
def test_only_distributions_are_looked_up(name, load):
    header, arrays = split("wald-test")
    header["problem"]["h0"]["name"] = name
    with pytest.raises(ValueError, match="no distribution named"):
        load(sealed(header, arrays))


def places(node):
    for key in list(node) if isinstance(node, dict) else range(min(len(node), 4)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def mutate(header, arrays, rng):
    filled = [entry for entry in header["arrays"].values() if 0 not in entry["shape"]]
    if filled and rng.random() < 0.5:
        entry = rng.choice(filled)
        dtype, size = np.dtype(entry["dtype"]).newbyteorder("<"), int(np.prod(entry["shape"]))
        array, i = np.frombuffer(arrays, dtype, size, entry["offset"]), rng.randrange(size)
        if dtype.kind == "f":
            array[i] = rng.choice([np.nan, np.inf, -np.inf, 0, -1, 1e300, array[i] / 2])
        else:
            most = np.iinfo(dtype).max
            array[i] = rng.choice([0, most, ~array[i], int(array[i]) ^ 1, rng.randrange(most)])
        return
    node, key = rng.choice(list(places(header)))
    if rng.random() < 0.1:
        del node[key]
    elif type(node[key]) is int and rng.random() < 0.5:
        node[key] += rng.choice([-1, 1])
    else:
        node[key] = rng.choice(ODD)


@pytest.mark.parametrize("name", CASES)
def test_changes_under_a_new_checksum(name, load):
    """Such a file is refused, or else is a sound table that the kernels can be let loose on."""
    rng, refused = random.Random(name), 0
    for _ in range(ROUNDS):
        header, arrays = split(name)
        original = json.dumps([header["problem"], header["settings"]])
        mutate(header, arrays, rng)
        try:
            policy = load(sealed(header, arrays))
        except ValueError as error:
            assert str(error).startswith("cannot load")
            refused += 1
            continue
        # Another valid problem may take any time to solve, like one that a user typed.
        if json.dumps([header.get("problem"), header.get("settings")]) == original:
            with contextlib.suppress(ValueError), np.errstate(all="ignore"):
                for state in CASES[name][1][:3]:
                    assert policy.should_stop(*state) in (True, False)
                policy.act_probabilities()
    assert refused > ROUNDS / 5
