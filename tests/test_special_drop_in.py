"""The forms of input that scipy.stats.betabinom takes, side by side with it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from numpy.testing import assert_allclose
from scipy import stats

from meu import special

DTYPES = [bool, *np.typecodes["AllInteger"], np.float16, np.float32, np.float64]
FORMS = {
    "scalar": lambda x: x.item(),
    "NumPy scalar": lambda x: x[()],
    "0-d": lambda x: x,
    "list": lambda x: [x.item()] * 2,
    "nested tuple": lambda x: ((x.item(),),),
    "empty": lambda x: np.empty((0, 2), x.dtype),
    "empty list": lambda x: [],
    "strided": lambda x: np.full((4, 6), x).T[::-2],
    "other byte order": lambda x: np.full(3, x).astype(x.dtype.newbyteorder()),
}


@pytest.fixture(params=["pmf", "logpmf", "cdf", "sf"], scope="module")
def sides(request):
    return getattr(special, f"betabinom_{request.param}"), getattr(stats.betabinom, request.param)


def assert_alike(sides, *arguments):
    """SciPy computes in the inputs' own precision, so the values are those it gives for doubles."""
    ours, theirs = sides
    with np.errstate(all="ignore"):
        actual, expected = ours(*arguments), theirs(*arguments)
    assert type(actual) is type(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert_allclose(actual, theirs(*(np.asarray(x, float) for x in arguments)), rtol=1e-10)


@pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))
def test_every_type_in_every_form(sides, form):
    for dtype in DTYPES:
        arguments = [form(np.array(x).astype(dtype)) for x in (0, 7, 2, 3)]
        assert_alike(sides, *arguments)
        assert_alike(sides, arguments[2], 7, 2.5, arguments[3])


@settings(max_examples=25)
@given(mutually_broadcastable_shapes(num_shapes=4, min_side=0, max_side=3, max_dims=3))
def test_any_shapes_that_broadcast(sides, shapes):
    rng = np.random.default_rng(0)
    k, n, a, b = (
        rng.integers(low, 9, shape)
        for low, shape in zip([-1, 0, 0, 1], shapes.input_shapes, strict=True)
    )
    assert_alike(sides, k, n, a / 2, b)


def test_both_refuse_the_same_arguments(sides):
    for function in sides:
        with pytest.raises(ValueError, match="broadcast"):
            function([1, 2], [3, 4, 5], 1, 1)
        for bad in ("1", None):
            with pytest.raises(TypeError):
                function(1, 3, bad, 1)


def test_small_integer_types_do_not_overflow(sides):
    assert sides[0](*np.int8([90, 120, 100, 100])) == sides[0](90, 120, 100, 100)


def test_loc_is_a_shift_of_k(sides):
    ours, theirs = sides
    k = np.arange(-1, 12)
    assert_allclose(ours(k - 3, 7, 2, 3), theirs(k, 7, 2, 3, loc=3), rtol=1e-12)
    with pytest.raises(TypeError):
        ours(k, 7, 2, 3, loc=3)
    with pytest.raises(TypeError):
        ours(k, 7, 2, 3, 3)
