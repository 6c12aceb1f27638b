"""A boundary table says what the policy says, at every state of every look."""

import csv
import itertools

import numpy as np
import pytest
from scipy import stats

import meu

ADOPT = meu.Problem(meu.Beta(6, 4), meu.TakeOrLeave(1e6, 0, 6e5), 200, look_cost=1000)
ARMS = [meu.Option(meu.Beta(2, 3), name="=old"), meu.Option(meu.Beta(1, 1), 1.1, 0, name="new")]


def records(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def said(rows, x):
    (row,) = [row for row in rows if row["low"] <= x <= row["high"]]
    return row["batch"], row["act"]


def asked(policy, *state, **named):
    batch = policy.next_batch(*state, **named)
    return batch, None if batch else policy.decision(*state, **named)


@pytest.mark.parametrize("looks", [None, 7, [5, 12, 30], "best"], ids=str)
@pytest.mark.parametrize(
    "problem",
    [
        ADOPT,
        meu.Problem(
            meu.Lot(30, meu.Beta(1, 4)), meu.TakeOrLeave(-5, 0, -1), 0.001, look_cost=0.004
        ),
        meu.Problem(meu.Dirichlet([3, -1]), meu.MeanPayoff(1), 0.005, look_cost=0.01),
    ],
    ids=["beta", "lot", "dirichlet"],
)
def test_one_option(problem, looks):
    policy = meu.SequentialSolver(30, looks=looks).solve(problem)
    rows = records(policy.boundary_table())
    for n, own in itertools.groupby(rows, lambda row: row["n"]):
        own = list(own)
        assert [said(own, k) for k in range(n + 1)] == [
            asked(policy, k, n - k) for k in range(n + 1)
        ]
    stops = np.flatnonzero(policy.sample_size_distribution())
    assert len(stops) > 1 and set(stops) <= {row["n"] for row in rows}


@pytest.mark.parametrize(("horizon", "looks"), [(36, 6), (None, [3, 130]), (24, "best")], ids=str)
def test_two_options(horizon, looks):
    problem = meu.Choice(
        [*ARMS, meu.Option.sure(0.3, name="none")],
        1e-3 if looks == "best" else 2e-5,
        look_cost=0.001,
    )
    policy = meu.SequentialSolver(horizon, looks=looks).solve(problem)
    rows = records(policy.boundary_table())
    assert len({row["n_0"] for row in rows}) > 2
    for n in {row["n_0"] for row in rows}:
        for a, b in itertools.product(range(0, n + 1, 1 + n // 12), repeat=2):
            own = [
                row
                for row in rows
                if row["n_0"] == n
                and row["low_0"] <= a <= row["high_0"]
                and row["low_1"] <= b <= row["high_1"]
            ]
            if own or n <= 100:
                state = (a, n - a), (b, n - b)
                assert said(own, b - a) == asked(policy, *state, last="new" if n else None)


def test_like_options_need_few_lines():
    arm = meu.Option(meu.Beta(30, 970), 1e6, 0)
    table = (
        meu.SequentialSolver(looks=[500, 1000]).solve(meu.Choice([arm, arm], 0.03)).boundary_table()
    )
    assert len(str(table).splitlines()) < 20 and "prior chance below" in str(table)


def test_means_are_cut_where_the_action_changes():
    problem = meu.Problem(meu.Normal(0.1, 1, 2), meu.MeanPayoff(), 0.004)
    policy = meu.SequentialSolver(looks=[5, 10, 20]).solve(problem)
    rows = [row for row in records(policy.boundary_table()) if row["n"]]
    assert [row["batch"] for row in rows] == [0, 5, 0, 0, 10, 0, 0, 0]
    for row in rows:
        for mean in max(row["low"], -9) + 1e-7, min(row["high"], 9) - 1e-7:
            assert asked(policy, row["n"], mean) == (row["batch"], row["act"])


@pytest.mark.parametrize("family", [stats.bernoulli, stats.poisson])
def test_a_test_of_counts_reads_their_total(family):
    problem = meu.HypothesisTest(family(0.2), family(0.5), type1_loss=90, type2_loss=60, cost=1)
    for test in meu.SPRTSolver(looks=[5, 12]).solve(problem), meu.SPRTSolver().solve(problem):
        table = test.boundary_table(12)
        assert table.statistic == "total"
        for n, total in itertools.product((5, 12), range(6)):
            episode = test.start()
            episode.observe_batch({1: total, 0: n - total})
            wanted = episode.next_batch, episode.decision if episode.should_stop() else None
            assert said([row for row in records(table) if row["n"] == n], total) == wanted


def test_simons_design():
    test = meu.optimal_test(stats.bernoulli(0.05), stats.bernoulli(0.2), 0.1, 0.1, stages=2)
    assert test.boundary_table().rows[-2:] == ((37, 0, 3, 0, "H0"), (37, 4, np.inf, 0, "H1"))


def test_walds_test_of_measurements():
    test = meu.wald_sprt(stats.norm(0, 1), stats.norm(1, 1), 0.05, 0.1)
    table = test.boundary_table(3)
    assert table.statistic == "P(H0)"
    assert table.rows[-2][1:3] == pytest.approx((test.lower, test.upper))


def test_a_design_has_one_look():
    table = meu.FixedSampleSolver().solve(ADOPT).boundary_table()
    assert table.rows == ((31, 0, 18, 0, "leave"), (31, 19, 31, 0, "take"))


def test_it_prints_whole_and_names_stay_text(tmp_path):
    table = meu.SequentialSolver(45).solve(ADOPT.with_changes(look_cost=0)).boundary_table()
    assert len(str(table).splitlines()) > 44 > len(repr(table).splitlines())
    table = meu.SequentialSolver(8, looks=2).solve(meu.Choice(ARMS, 0.001)).boundary_table()
    table.to_csv(tmp_path / "a.csv")
    with open(tmp_path / "a.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["act"] for row in rows} == {"'=old", "new", ""} and rows[0]["low"] == ""
    assert table.to_frame().shape == (len(rows), len(rows[0]))


def test_refusals():
    with pytest.raises(TypeError, match="looks="):
        meu.SequentialSolver(4).solve(meu.Choice(ARMS, 0.01)).boundary_table()
    problem = meu.Problem(meu.Dirichlet([0, 1, 2]), meu.MeanPayoff(1), 0.01)
    with pytest.raises(TypeError, match="one number"):
        meu.SequentialSolver(4).solve(problem).boundary_table()
    with pytest.raises(meu.ProblemTooLarge, match="up_to"):
        meu.SequentialSolver().solve(ADOPT).boundary_table(10**6)
