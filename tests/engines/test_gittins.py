import bandit_oracle as oracle
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import meu
from meu import Beta, Grid, Normal, _core, gittins_index, gittins_table
from meu.engines.bandit.normal_indices import solve_normal


def test_known_indices():
    assert gittins_index(Beta(1, 1), 0.9) == pytest.approx(0.7028891937635309, abs=1e-10)
    assert gittins_index(Beta(1, 1), 0.99) == pytest.approx(0.869859994427594, abs=1e-10)
    table = gittins_table(Beta(1, 1), 0.9, 2)
    found = [table[1, 0], table[2, 0], table[0, 1], table[1, 1], table[0, 2]]
    assert found == pytest.approx([0.8000563, 0.8451958, 0.5001288, 0.6346330, 0.3796283], abs=1e-6)
    assert np.isnan(table).tolist() == [[s + f > 2 for f in range(3)] for s in range(3)]


@pytest.mark.parametrize(
    "belief",
    [
        Beta(0.01, 0.02),
        Beta(30, 970),
        Beta(7, 0.3),
        Grid([0.2, 0.5, 0.9], [3, 1, 2]),
        Grid([0, 1]),
        Grid([0, 0.4, 1]),
        Grid([0.3]),
    ],
)
@pytest.mark.parametrize("discount", [0, 0.3, 0.75])
def test_against_a_root_search(belief, discount):
    expected = oracle.rate_index(belief, discount, 100)
    assert -1e-12 <= expected - gittins_index(belief, discount) <= 1e-10


def test_a_chance_that_underflows_on_the_way():
    # The rate is 1/2 from the first success on. Until then, each failure halves the odds.
    discount, belief = 0.995, Grid([0, 0.5])
    n = np.arange(1, 60)
    found = (1 - (discount / 2) ** n) / (2 - discount)  # the discounted chance of a success in n
    paid = found / (2 * (1 - discount)) * discount + found
    time = (1 - discount**n) / (1 - discount) + 2 * found + found * discount / (1 - discount)
    assert gittins_index(belief, discount) == pytest.approx((paid / time).max(), abs=1e-10)


@pytest.mark.parametrize("tol", [1e-3, 1e-6, 1e-9])
@pytest.mark.parametrize("belief", [Beta(0.5, 2), Grid([0.1, 0.3, 0.6, 0.8])])
def test_a_table_is_within_its_tol(belief, tol):
    table = gittins_table(belief, 0.95, 30, tol=tol)
    for s, f in [(0, 0), (30, 0), (0, 30), (15, 15), (3, 8), (11, 2), (9, 20)]:
        exact = gittins_index(belief.update(s, f), 0.95, tol=1e-12)
        assert -2e-12 <= exact - table[s, f] <= tol


def test_states_that_a_belief_rules_out():
    table = gittins_table(Grid([0, 1]), 0.9, 2)
    assert np.isnan(table[1, 1])
    assert [table[0, 0], table[2, 0], table[0, 2]] == pytest.approx([1 / 1.1, 1, 0])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(0.05, 50), st.floats(0.05, 50), st.floats(0.1, 0.95))
def test_indices_are_in_order(a, b, discount):
    table, slack = gittins_table(Beta(a, b), discount, 6, tol=1e-9), 1e-9
    assert np.nanmin(np.diff(table, axis=0)) > -slack < -np.nanmax(np.diff(table, axis=1))
    assert a / (a + b) <= table[0, 0] + slack
    assert table[0, 0] <= gittins_index(Beta(a, b), discount + 0.02) + slack


def test_vectors_change_no_bit():
    before = _core.use_vectors(False)
    try:
        plain = gittins_table(Beta(2, 3), 0.95, 20)
    finally:
        _core.use_vectors(before)
    assert np.array_equal(plain, gittins_table(Beta(2, 3), 0.95, 20), equal_nan=True)


@pytest.mark.parametrize(("sd", "noise_sd", "discount"), [(1, 1, 0.9), (2, 0.5, 0.6), (1, 4, 0.8)])
def test_normal_against_a_lattice(sd, noise_sd, discount):
    expected = 5 + oracle.normal_index(sd, noise_sd, discount, 120, sd / 2000)
    assert gittins_index(Normal(5, sd, noise_sd), discount) == pytest.approx(expected, abs=3e-7)


@pytest.mark.parametrize("noise_sd", [1e-90, 1e-3, 1, 1e3, 1e90])
def test_normal_meets_its_tol(noise_sd):
    belief = Normal(0, 1, noise_sd)
    finer = -solve_normal(belief, 0.95, 0, 1e-12, panel=1).edges[0]
    assert gittins_index(belief, 0.95) == pytest.approx(finer, rel=1e-9, abs=0)


def test_a_normal_table():
    belief = Normal(2, 3, 4)
    expected = [gittins_index(belief.update(n, 2), 0.9) for n in range(6)]
    assert gittins_table(belief, 0.9, 5) == pytest.approx(expected, abs=3e-6)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((Beta(1, 1), 1, 3), ValueError, "discount must be below 1"),
        ((Beta(1, 1), -0.1, 3), ValueError, "discount"),
        ((Beta(1, 1), 0.9, -1), ValueError, "draws"),
        ((meu.Dirichlet([0, 1, 2]), 0.9, 3), TypeError, "Beta, Grid or Normal"),
        ((Beta(1, 1), 0.9, 10**7), meu.ProblemTooLarge, "fewer draws"),
        ((Beta(1, 1), 1 - 1e-12, 0), meu.ProblemTooLarge, "lower the discount"),
        ((Grid([0.2, 0.6]), 0.99999, 0), meu.ProblemTooLarge, "lower the discount"),
        ((Normal(0, 1, 1), 1 - 1e-9, 0), meu.ProblemTooLarge, "lower the discount"),
    ],
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=message):
        gittins_table(*arguments)
