import math

import pytest

import meu

FLAT, PAIR = meu.Beta(1, 1), meu.Grid([0.2, 0.8])


@pytest.mark.parametrize(
    ("belief", "utility", "arguments", "message"),
    [
        (FLAT, meu.QuadraticLoss, [0], "scale"),
        (FLAT, meu.LogScore, [math.nan], "scale"),
        (FLAT, meu.AbsoluteLoss, [1, [0.5, 0.5]], "distinct"),
        (FLAT, meu.Window, [-0.1], "radius"),
        (FLAT, meu.Window, [0], "radius"),
        (FLAT, meu.TakeOrLeave, [1, math.inf], "failure"),
        (FLAT, meu.UtilityMatrix, [[[1, 0]]], "finitely many states"),
        (PAIR, meu.UtilityMatrix, [[[1, 0, 0]]], "acts x states"),
        (PAIR, meu.UtilityMatrix, [[[1, 0], [1]]], "equal length"),
        (PAIR, meu.UtilityMatrix, [[[1, math.nan]]], r"u\[0, 1\]"),
        (PAIR, meu.UtilityMatrix, [[[1, 0]], ["draw"]], "drawing again"),
        (PAIR, meu.CustomUtility, [lambda act, rate: math.nan, ["go"]], r"function\('go', 0.2\)"),
    ],
)
def test_bad_utilities(belief, utility, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        meu.Problem(belief, utility(*arguments), 0.01)
