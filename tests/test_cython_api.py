import ctypes
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import meu
from meu import cython_api, special

# Compiled packages check these strings when they load. Add to them, and never change one.
CHAIN = "int64_t const *, int32_t const *, double const *, double const *, double, double const *"
SIGNATURES = {
    "betabinom_pmf": "double (double, double, double, double)",
    "betabinom_logpmf": "double (double, double, double, double)",
    "betabinom_cdf": "double (double, double, double, double)",
    "betabinom_sf": "double (double, double, double, double)",
    "beta_kl": "double (double, double, double, double)",
    "expected_information": "double (double, double, double)",
    "betabinom_row": "void (int64_t, double, double, double *)",
    "posterior_update": (
        "double (int64_t, int64_t, double const *, double const *, double const *, double *)"
    ),
    "backward_step": f"int (int64_t, int64_t, {CHAIN}, double const *, double *, uint8_t *)",
    "backward_induction": f"int (int64_t, int64_t, {CHAIN}, double *, uint8_t *)",
}
SCALARS = {"double": ctypes.c_double, "int64_t": ctypes.c_int64, "int": ctypes.c_int, "void": None}

capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
capsule_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def c_type(name):
    if name in SCALARS:
        return SCALARS[name]
    return np.ctypeslib.ndpointer(name.split()[0].removesuffix("_t"), flags="C")


def call(name, *arguments):
    result, inputs = SIGNATURES[name].rstrip(")").split(" (")
    address = capsule_address(cython_api.__pyx_capi__[name], SIGNATURES[name].encode())
    return ctypes.CFUNCTYPE(*map(c_type, [result, *inputs.split(", ")]))(address)(*arguments)


def csr(matrix):
    matrix = sparse.csr_matrix(matrix)
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data


def random_moves(rng, rows, columns):
    """Rows of uneven length, some of them empty."""
    matrix = rng.random((rows, columns)) * (rng.random((rows, columns)) < min(3 / columns, 0.7))
    return matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-300)


def test_exported_signatures_have_not_changed():
    exported = {name: capsule_name(x).decode() for name, x in cython_api.__pyx_capi__.items()}
    assert exported == SIGNATURES


@pytest.mark.parametrize("name", special.__all__)
@pytest.mark.parametrize("arguments", [(3, 10, 2.5, 7), (3, 10, -1, 7)])
def test_special_functions_are_the_ufuncs(name, arguments):
    ufunc = getattr(special, name)
    assert_array_equal(call(name, *arguments[: ufunc.nin]), ufunc(*arguments[: ufunc.nin]))


def test_row_writes_only_its_entries():
    out = np.full(12, -1.0)
    call("betabinom_row", -1, 2, 3, out)
    assert (out == -1).all()
    call("betabinom_row", 10, 2, 3, out)
    assert_allclose(out, [*special.betabinom_pmf(np.arange(11), 10, 2, 3), -1], rtol=1e-13)


def test_posterior_update():
    prior, likelihood = np.array([0.2, 0.3, 0.5]), np.array([[0.9, 0.5, 0.2], [0.1, 0.5, 0.8]])
    out = np.empty(3)

    def update(states, *counts):
        logs = np.log(prior), np.log(likelihood)
        return call("posterior_update", states, 2, *logs, np.array(counts, float), out)

    joint = prior * likelihood[0] ** 3 * likelihood[1]
    assert update(3, 3, 1) == pytest.approx(math.log(joint.sum()), rel=1e-14)
    assert_allclose(np.exp(out), joint / joint.sum(), rtol=1e-14)
    assert np.isnan([update(0, 3, 1), update(3, -1, 1), update(3, 1, math.nan)]).all()


@settings(max_examples=30)
@given(st.sampled_from([1, 7, 256, 257, 600]), st.integers(1, 300), st.integers(0, 99))
def test_backward_step_against_dense_algebra(size, width, seed):
    rng = np.random.default_rng(seed)
    matrix, costs = random_moves(rng, size, width), rng.random(size) / 5
    rewards, later = rng.normal(size=size), rng.normal(size=width)
    rewards[matrix.any(axis=1) & (rng.random(size) < 0.1)] = -np.inf
    values, draws = np.full(size + 1, 7.0), np.full(size + 1, 7, np.uint8)
    arguments = *csr(matrix), costs, 0.9, rewards, later, values, draws
    assert call("backward_step", size, width, *arguments) == 0
    drawing = np.where(matrix.any(axis=1), 0.9 * matrix @ later - costs, -np.inf)
    assert_allclose(values, [*np.maximum(drawing, rewards), 7], atol=1e-14)
    assert_array_equal(draws, [*(drawing > rewards), 7])


@pytest.mark.parametrize("horizon", [0, 1, 6])
def test_backward_induction_is_the_solver(horizon):
    rng = np.random.default_rng(horizon)
    matrix, costs = random_moves(rng, 300, 300), rng.random(300) / 5
    rewards = rng.normal(size=(horizon + 1, 300))
    values, draws = np.empty(rewards.shape), np.full(rewards.shape, 7, np.uint8)
    arguments = *csr(matrix), costs, 0.9, rewards, values, draws
    assert call("backward_induction", horizon, 300, *arguments) == 0
    problem = meu.StoppingProblem.from_arrays(matrix, rewards, costs, 0.9)
    policy = meu.SequentialSolver().solve(problem)
    for n in range(horizon + 1):
        for state in range(0, 300, 23):
            assert draws[n, state] == (not policy.should_stop(n, state))
            assert values[n, state] == pytest.approx(max(policy.action_values(n, state).values()))


@pytest.mark.parametrize(
    ("horizon", "starts", "targets"),
    [
        (-1, [0, 1, 2], [0, 1]),
        (1, [0, 1, 2], [0, 2]),
        (1, [0, 1, 2], [-1, 0]),
        (1, [0, 2, 1], [0, 1]),
    ],
)
def test_bad_indices_are_refused_before_anything_is_written(horizon, starts, targets):
    values, draws = np.full(4, 7.0), np.full(4, 7, np.uint8)
    chain = np.array(starts, np.int64), np.array(targets, np.int32), np.ones(2), np.zeros(2), 1.0
    assert call("backward_induction", horizon, 2, *chain, np.ones(4), values, draws) == -1
    later = np.ones(2)
    assert call("backward_step", 2, 2 * horizon, *chain, np.ones(2), later, values, draws) == -1
    assert (values == 7).all() and (draws == 7).all()


def test_numba_calls_a_kernel_without_the_gil():
    numba = pytest.importorskip("numba")
    address = numba.extending.get_cython_function_address("meu.cython_api", "betabinom_row")
    fill = ctypes.CFUNCTYPE(None, *map(c_type, ["int64_t", "double", "double"]), ctypes.c_void_p)
    fill = fill(address)

    @numba.njit(nogil=True)
    def mean(n, a, b):
        row = np.empty(n + 1)
        fill(n, a, b, row.ctypes.data)
        return (row * np.arange(n + 1)).sum()

    assert mean(100, 2.0, 3.0) == pytest.approx(40, rel=1e-13)
