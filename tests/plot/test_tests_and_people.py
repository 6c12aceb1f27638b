import numpy as np
import pytest
from pictures import labels, line
from scipy import stats

import meu
from meu import behavior, plot


@pytest.fixture(scope="module")
def wald():
    return meu.wald_sprt(stats.bernoulli(0.1), stats.bernoulli(0.9), 0.05, 0.05)


@pytest.fixture(scope="module")
def log():
    return behavior.simulate("planned", people=8, trials=12, cost=0.002, rng=1)


def test_cut_offs_by_stage(ax):
    h0, h1 = stats.bernoulli(0.3), stats.bernoulli(0.7)
    problem = meu.HypothesisTest(h0, h1, type1_loss=50, type2_loss=50, cost=1)
    test = meu.SPRTSolver(horizon=6).solve(problem)
    upper, _, lower = plot.cut_offs(test, ax, path=[1, 0]).patches[1].get_data()
    assert np.column_stack((lower, upper)).tolist() == test.boundaries().tolist()
    assert line(ax, "observed")[1] == pytest.approx([0.5, 0.3, 0.5])


def test_the_characteristic_is_the_gamblers_ruin(wald, ax):
    p, chances = line(plot.operating_characteristic(wald, ax), "accept_h0")
    assert ax.get_xlabel() == "true p" and len(p) > 16
    assert chances == pytest.approx((1 - p) ** 2 / (p**2 + (1 - p) ** 2))


def test_given_truths(wald, ax):
    truths = {0.5: stats.bernoulli(0.5), 0: stats.bernoulli(0)}
    plot.operating_characteristic(wald, ax, truths=truths, measure="expected_samples")
    assert np.ravel(line(ax, "expected")) == pytest.approx([0, 0.5, 2, 4])


def test_two_families_are_two_points(ax):
    test = meu.wald_sprt(stats.poisson(2), stats.geom(0.2), 0.1, 0.1)
    assert len(plot.operating_characteristic(test, ax).lines) == 2
    assert line(ax, "H1")[1] == [test.type2_error]


def test_three_kinds_of_size(ax):
    problem = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(4, 0, 3), 0.01)
    policy, design = meu.SequentialSolver().solve(problem), meu.FixedSampleSolver().solve(problem)
    plot.sample_sizes(policy, ax, fixed=design, observed=[1, 1, 3, 50], truth=0.8, up_to=4)
    sequential, observed = (patch.get_data().values for patch in ax.patches)
    assert sequential == pytest.approx(policy.sample_size_distribution(0.8)[:5])
    assert observed.tolist() == [0, 0.5, 0, 0.25, 0]
    assert labels(ax)[1:] == ["observed, mean 13.75, 25.0% further out", "best fixed, 4"]


def test_wide_distributions_are_binned(wald, ax):
    heights = plot.sample_sizes(wald, ax, observed=[5, 10**9]).patches[1].get_data().values
    assert len(heights) <= 101 and heights.sum() == 1


def test_scores_bring_their_benchmarks(log, ax):
    trials = (scores := behavior.score(log, cost=0.02)).trials
    plot.sample_sizes(scores, ax, up_to=9)
    shares = [(trials["sample_size"] == n).mean() for n in range(10)]
    assert ax.patches[0].get_data().values == pytest.approx(shares)
    fixed = {x.get_xdata()[0] for x in ax.lines if x.get_label() == "best fixed"}
    assert fixed == set(trials["fixed_n"])


def test_scores_with_no_cost_have_no_benchmarks(log, ax):
    plot.sample_sizes(behavior.score(log), ax)
    assert len(ax.patches) == 1 and not ax.lines


def test_the_profile_crosses_its_line_at_the_interval(log, ax):
    fit = behavior.fit(log)
    costs, heights = line(plot.likelihood_profile(fit, ax), "planned")
    level, row = ax.lines[-1].get_ydata()[0], fit.table.iloc[0]
    assert level == pytest.approx(-stats.chi2.ppf(0.95, 1) / 2)
    assert heights.max() == pytest.approx(0, abs=1e-6)
    clear = abs(heights - level) > 0.1
    inside = (costs >= row["cost_low"]) & (costs <= row["cost_high"])
    assert (heights > level)[clear].tolist() == inside[clear].tolist()


def test_the_interval_is_marked_and_the_legend_hides_nothing(log, ax):
    fit = behavior.fit(log)
    [bar] = plot.likelihood_profile(fit, ax).collections[0].get_segments()
    assert bar[:, 0].tolist() == fit.table.loc[0, ["cost_low", "cost_high"]].tolist()
    assert (line(ax, "planned")[1] > ax.get_ylim()[0]).sum() > 15
    ax.figure.draw_without_rendering()
    assert ax.get_legend().get_window_extent().y0 >= ax.get_window_extent().y1


def test_estimates_and_predictive_checks(log, ax):
    log = behavior.Log(log.trials.assign(arm=log.trials["subject"] % 2), log.draws, log.tasks)
    fit = behavior.fit(log, "geometric", hierarchical=True, condition="arm")
    shown = line(plot.estimates(fit, ax), "arm 1")[1]
    assert shown.tolist() == sorted(fit.table["stop"][fit.table["arm"] == 1])
    for measure in ("share", "hazard"):
        ax.clear()
        draws, seen = line(plot.predictive_check(fit, ax, measure=measure, up_to=20), "observed")
        sizes = log.trials["sample_size"].to_numpy()[:, None]
        among = (sizes >= draws).sum(axis=0) if measure == "hazard" else len(sizes)
        assert seen == pytest.approx((sizes == draws).sum(axis=0) / among) and draws[-1] == 20
    with pytest.raises(ValueError, match="no profile"):
        plot.likelihood_profile(fit, ax)


def test_groups_are_named_as_typed_or_counted(log, ax):
    trials = log.trials.assign(_group=np.where(log.trials["subject"] > 4, r"$\oops$", "_x"))
    plot.likelihood_profile(
        behavior.fit(behavior.Log(trials, log.draws, log.tasks), "geometric", "_group"), ax
    )
    ax.figure.draw_without_rendering()
    assert set(labels(ax)[:2]) == {r"_group $\oops$", "_group _x"}
    ax.clear()
    plot.likelihood_profile(behavior.fit(log, "geometric", "subject"), ax)
    assert len(ax.collections[0].get_paths()) == 8


def test_recovery_shows_everyone(ax):
    table = behavior.recover_parameters("geometric", people=6, rng=0)
    table.loc[0, "fitted"] = np.nan
    rows = table[table["parameter"] == "stop"]
    plot.recovery(table, ax)
    shown = [xy for x in ax.lines if "interval" in x.get_label() for xy in x.get_xydata().tolist()]
    assert sorted(shown) == sorted(rows[["true", "fitted"]].dropna().to_numpy().tolist())
    assert line(ax, "not identified")[0].tolist() == [rows["true"][0]]
    with pytest.raises(ValueError, match="parameter must be one of"):
        plot.recovery(table, ax, parameter="cots")


def test_model_recovery(ax):
    table = behavior.recover_models(["planned", "geometric"], people=3, trials=6, rng=1)
    assert plot.recovery(table, ax).images[0].get_array().tolist() == table.to_numpy().tolist()
