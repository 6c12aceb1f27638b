"""Policy files, taken apart and put together from docs/policy-format.md alone."""

import hashlib
import json
import struct
from pathlib import Path

import numpy as np

STORAGE = Path(__file__).parent.parent / "storage"
KEPT = STORAGE / "format1"
ODD = [None, True, -1, 0, 1, 2, 3, 2**31, 2**62, 10**30, 0.5, -1e300, 1e300, "x", [], {}, [[]]]
ODD += [{"float": "nan"}, {"float": "inf"}, {"array": "missing"}, "pair", "beta", "int32"]


def split(name):
    (path,) = STORAGE.glob(f"format*/{name}.meu")
    data = path.read_bytes()
    (length,) = struct.unpack_from("<Q", data, 16)
    return json.loads(data[24 : 24 + length]), bytearray(data[24 + length : -32])


def sealed(header, arrays, version=1):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    data = b"\x89MEU\r\n\x1a\n" + struct.pack("<QQ", version, len(text)) + text + arrays
    return data + hashlib.sha256(data).digest()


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
