import numpy as np
import pytest
from matplotlib.figure import Figure

import meu
from meu import plot

BET = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(1, 0, 0.5), 0.002)
PAIR = meu.Choice([meu.Option(meu.Beta(1, 1), name=x) for x in ("$a^$", "_b")], 0.002)


def fresh():
    return Figure().subplots()


def test_each_measure_is_drawn_in_the_order_of_the_truths():
    table = meu.SequentialSolver(looks=[4, 8]).solve(BET).operating_characteristics([0.7, 0.2, 0.5])
    for measure, heights in [
        (None, table.acts["leave"]),
        ("expected_samples", table.expected_samples),
        ("regret", table.regret),
    ]:
        x, y = plot.operating_characteristic(table, fresh(), measure=measure).lines[0].get_data()
        assert (x.tolist(), y.tolist()) == ([0.2, 0.5, 0.7], heights[[1, 2, 0]].tolist())
    with pytest.raises(ValueError, match="measure must be one of"):
        plot.operating_characteristic(table, fresh(), measure="power")


def test_truths_of_two_options():
    design = meu.FixedSampleSolver().solve(PAIR)
    along = design.operating_characteristics([(0.5, 0.3), (0.5, 0.6)])
    assert plot.operating_characteristic(along, fresh()).lines[0].get_xdata().tolist() == [0.3, 0.6]
    named = design.operating_characteristics({"$x^$": (0.5, 0.5), "lift": (0.4, 0.6)})
    ax = plot.operating_characteristic(named, fresh())
    ax.figure.draw_without_rendering()
    assert [x.get_text() for x in ax.get_xticklabels()] == ["$x^$", "lift"]


@pytest.mark.parametrize("looks", [[1, 3], "best"], ids=str)
@pytest.mark.parametrize(
    "problem",
    [
        BET,
        BET.with_changes(belief=meu.Lot(9, meu.Beta(1, 1))),
        meu.Problem(meu.Gamma(3, 1), meu.MeanPayoff(3), 0.01),
        meu.Problem(meu.Normal(0, 1, 1), meu.MeanPayoff(), 0.01),
        PAIR,
    ],
    ids=["beta", "lot", "gamma", "normal", "pair"],
)
def test_every_picture_takes_looks_and_terms(problem, looks):
    problem = problem.with_changes(population=40, setup_cost=0.01, look_cost=0.01)
    design = meu.FixedSampleSolver(6 if isinstance(problem, meu.Choice) else 3, looks=looks).solve(
        problem
    )
    policy = meu.SequentialSolver(design.horizon, 0.01, looks=looks).solve(problem)
    net = plot.value_curve(design, fresh()).lines[3]
    assert net.get_ydata()[net.get_xdata() == np.sum(design.n)] == pytest.approx(design.enbs)
    assert plot.sample_sizes(policy, fresh(), fixed=design).patches
    picture = plot.choice_slice if isinstance(problem, meu.Choice) else plot.policy_map
    assert picture(policy, fresh()).get_legend().get_texts()
