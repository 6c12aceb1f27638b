import sys

import pytest
from episode_cases import moves, solved
from heap import SANITIZED, heap_bytes


@pytest.mark.parametrize(
    ("name", "draws"),
    [
        ("beta", 10_000_000),
        *((x, 200_000) for x in ("finite", "dirichlet", "pair", "wide", "urns", "chain")),
        *((x, 200_000) for x in ("normal payoff", "normal pair", "discrete test")),
    ],
)
def test_observing_does_not_grow_memory(name, draws):
    episode = solved(name).start()
    observe, draw = episode.observe, moves(name, episode)[0]
    draws //= 10 if SANITIZED else 1
    observe(*draw)
    before, blocks = heap_bytes(), sys.getallocatedblocks()
    for _ in range(draws):
        observe(*draw)
    assert episode.n == draws + 1
    assert heap_bytes() - before < 20_000
    assert sys.getallocatedblocks() - blocks < 1000
