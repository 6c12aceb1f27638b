"""A damaged policy file is refused, with the cause."""

import contextlib
import json
import random

import numpy as np
import pytest
from damage import mutate, sealed, split
from saved_cases import CASES

import meu

ROUNDS = 25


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
        (sealed(header, arrays, 3), "newer"),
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


def test_a_parameter_of_true_is_one(load):
    header, arrays = split("wald-test")
    header["problem"]["h1"]["parameters"]["p"] = True
    episode = load(sealed(header, arrays)).start()
    episode.observe(0)
    assert episode.should_stop()
