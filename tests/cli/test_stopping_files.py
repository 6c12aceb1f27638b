import numpy as np
import pytest
import stopping_oracle

from meu.cli import files


def test_the_array_example(run, root):
    path = root / "examples/house-selling.toml"
    given = files.read(path)
    arrays = (np.array(given[key], float) for key in ("transitions", "rewards", "costs"))
    best = stopping_oracle.best_stationary(*arrays, given["discount"])
    report = run("solve --json", path).json
    assert report["sequential"]["value"] == pytest.approx(best[0])
    assert (report["now"]["value"], report["evpi"]) == (280, None)
