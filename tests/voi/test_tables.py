import numpy as np
import pandas as pd
import pytest

from meu import voi

RNG = np.random.default_rng(0)
INPUTS = pd.DataFrame({"p": RNG.beta(5, 5, 200), "x": RNG.normal(size=200)})
COSTS = pd.DataFrame({"old": 0 * INPUTS.p, "new": 500 + 50 * INPUTS.x})
EFFECTS = pd.DataFrame({"old": 0 * INPUTS.p, "new": INPUTS.p})
BENEFITS = 1000 * EFFECTS - COSTS
PSA = voi.PSA(INPUTS, BENEFITS)


def shuffled(frame):
    return frame.sample(frac=1, random_state=1)


def numbered(frame, name="sim"):
    return frame.set_axis(range(1, 201)).rename_axis(name).reset_index()


@pytest.mark.parametrize(
    ("inputs", "benefits"),
    [
        (INPUTS, shuffled(BENEFITS)),
        (INPUTS, BENEFITS.to_numpy().tolist()),
        (INPUTS.set_axis(range(5, 205)), BENEFITS),
        (INPUTS.p, dict(BENEFITS)),
        (INPUTS.to_records(index=False), {"old": BENEFITS.old, "new": shuffled(BENEFITS.new)}),
        (numbered(INPUTS), shuffled(numbered(BENEFITS)).reset_index(drop=True)),
        (INPUTS, numbered(BENEFITS, "Durchlauf")),
        (INPUTS.astype("Float64"), BENEFITS.astype(object)),
    ],
)
def test_forms_of_one_table(inputs, benefits):
    psa = voi.PSA(inputs, benefits)
    assert len(psa.acts) == 2 and psa.evppi("p") == PSA.evppi("p")


def test_later_changes_to_the_tables_change_nothing():
    inputs = INPUTS.to_numpy().copy()
    psa = voi.PSA(inputs, BENEFITS)
    inputs[:] = 0
    assert psa.evppi(0) == PSA.evppi("p")


def test_thresholds():
    effects = shuffled(EFFECTS[["new", "old"]])
    one = voi.PSA.from_costs_and_effects(INPUTS, COSTS, effects, 1000)
    assert one.evppi("p") == PSA.evppi("p") and "worth 1,000" in repr(one)
    many = voi.PSA.from_costs_and_effects(INPUTS.to_numpy(), COSTS, effects, [0, 1000, 2000])
    assert list(many) == [0, 1000, 2000] and many[2000].best_act == "new"
    assert many.evpi.value[:2].tolist() == [0, PSA.evpi.value]
    assert many.evppi(0).error[1] == PSA.evppi("p").error
    curves = many.evsi(voi.Binomial(0), [5, 50])
    assert curves.value[1].tolist() == PSA.evsi(voi.Binomial("p"), [5, 50]).value.tolist()
    assert len(repr(curves).splitlines()) >= 8
    with pytest.raises(ValueError, match=r"labels of effects must be the acts.*'other'"):
        voi.PSA.from_costs_and_effects(INPUTS, COSTS, EFFECTS.rename(columns={"old": "other"}), 1)


def changed(frame, column, value):
    frame = frame.astype(object)
    frame.loc[7, column] = value
    return frame


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: voi.PSA(changed(INPUTS, "x", None), BENEFITS), "inputs, row 7, column 'x'"),
        (lambda: voi.PSA(INPUTS, changed(BENEFITS, "new", "?")), "row 7, column 'new'.*not '?'"),
        (lambda: voi.PSA(INPUTS, changed(BENEFITS, "old", np.inf).to_numpy(float)), "row 7, col"),
        (lambda: voi.PSA(INPUTS, BENEFITS[:150]), "inputs, row 150 has no match"),
        (lambda: voi.PSA(INPUTS[1:], BENEFITS.drop(9)), "row 9: simulation 9 is not in net_b"),
        (lambda: voi.PSA(INPUTS, BENEFITS.new), "add a column of zeros"),
        (lambda: voi.PSA(INPUTS[:9], BENEFITS[:9]).evppi("p"), "at least 30 simulations"),
        (lambda: PSA.evppi("q"), "no column 'q', only 'p', 'x'"),
        (lambda: PSA.evppi("p", "p"), "distinct"),
        (lambda: PSA.evsi(voi.Binomial("x"), 5), r"row \d+, column 'x': expected a rate between"),
        (lambda: PSA.evsi(voi.Counts("x"), 5), "rate of 0 or more"),
        (lambda: PSA.evsi(voi.Binomial("p"), 2.5), "whole numbers"),
        (lambda: PSA.evsi("p", 5), "study must be"),
        (lambda: PSA.evsi(voi.Simulator(lambda p, n, rng: p[:50], "p"), 5), "200 rows"),
        (lambda: voi.Mean("p", "x", noise_sd=[1, 2, 3]), "one for each arm"),
        (lambda: voi.Binomial(*"abcdefg"), "at most 6"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
