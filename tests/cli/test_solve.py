import pytest

import meu

TAKE = "solve --belief beta:1,1 --utility take-or-leave:4,0,3 --cost 0.01"
UNIFORM = meu.Beta(1, 1)
COIN = meu.Grid([0.25, 0.75])


def test_table(run):
    status, out, err = run(TAKE)
    assert (status, err) == (0, "")
    assert ["value", "3", "3.02667", "3", "3.05499"] in map(str.split, out.splitlines())
    assert "(EVPI): 0.125" in out and "(EVSI): 0.0666667" in out


@pytest.mark.parametrize(
    ("belief", "utility", "cost", "expected"),
    [
        ("beta:1,1", "quadratic", "1e-3", (UNIFORM, meu.QuadraticLoss(), 1e-3)),
        (
            "BETA:b=3,A=2",
            "Absolute_Loss:scale=2",
            ".02",
            (meu.Beta(2, 3), meu.AbsoluteLoss(2), 0.02),
        ),
        ("beta: 1, 1", "LogScore", "0.01", (UNIFORM, meu.LogScore(), 0.01)),
        ("beta:1,1", "window:0.2", "0.01", (UNIFORM, meu.Window(0.2), 0.01)),
        (
            "grid:0.25,0.75,weights=[2,3]",
            "take_or_leave:1,-1",
            "linear:0.01,0.002",
            (meu.Grid([0.25, 0.75], [2, 3]), meu.TakeOrLeave(1, -1), meu.LinearCost(0.01, 0.002)),
        ),
        (
            "grid:[0.25,0.75],[1,1]",
            "matrix:[[1,0],[0,2]],acts=[low,high]",
            "[0.01,0.02,0.03]",
            (COIN, meu.UtilityMatrix([[1, 0], [0, 2]], ["low", "high"]), [0.01, 0.02, 0.03]),
        ),
        (
            "beta:1,1",
            "log:acts=['beta:1,2','beta:2,1']",
            "0.01",
            (UNIFORM, meu.LogScore(acts=[meu.Beta(1, 2), meu.Beta(2, 1)]), 0.01),
        ),
    ],
)
def test_flags_give_the_librarys_answers(run, belief, utility, cost, expected):
    report = run("solve --json --belief", belief, "--utility", utility, "--cost", cost).json
    problem = meu.Problem(*expected)
    design = meu.FixedSampleSolver().solve(problem)
    policy = meu.SequentialSolver().solve(problem)
    near = design.near_optimal()
    assert report["problem"] == str(problem)
    assert report["now"]["value"] == design.value_now
    assert (report["fixed"]["n"], report["fixed"]["value"]) == (design.n, design.value)
    assert report["fixed"]["near_optimal"] == [min(near), max(near)]
    assert report["myopic"]["value"] == meu.MyopicSolver().solve(problem).value
    assert report["sequential"]["value"] == policy.value
    assert report["sequential"]["bounds"] == list(policy.bounds)
    assert report["sequential"]["expected_samples"] == policy.expected_samples


def test_settings_reach_the_solvers(run):
    report = run(f"{TAKE} --horizon 3 --lookahead 3 --max-memory 1GiB --json").json
    assert report["fixed"]["n"] == 3
    assert report["myopic"]["value"] == pytest.approx(report["sequential"]["value"])
    assert "3-step rule" in run(f"{TAKE} --lookahead 3").out


def test_infinite_evpi(run):
    line = f"{TAKE} --utility log-score"
    assert run(f"{line} --json").json["fixed"]["evpi"] is None
    assert "(EVPI): infinite" in run(line).out


def test_an_approximation_is_shown(run):
    line = f"{TAKE} --utility quadratic:acts=[0.2,0.8]"
    assert "approximate: quadrature" in run(line).out
    assert "quadrature" in run(f"{line} --json").json["sequential"]["approximation"]["method"]


def test_a_refused_rule_fails_but_keeps_the_others(run):
    line = f"{TAKE} --cost 1e-6 --max-memory 10MB"
    result = run(line)
    result.check_error("max_memory is 10 MB", status=3)
    assert "too large" in result.out
    report = run(f"{line} --json").json
    assert report["sequential"] is None and "max_memory" in report["refused"]["sequential"]
    alone = run(f"{line} --only Fixed --json")
    assert alone.status == 0 and "sequential" not in alone.json
    assert alone.json["fixed"] == report["fixed"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--belief betta:1,1", "did you mean 'beta'?"),
        ("--belief beta:1", "missing b"),
        ("--belief beta:1,,1", "a value is missing"),
        ("--belief beta:1,1,a=2", "a is given twice"),
        ("--belief beta:nan,1", "a must be finite"),
        ("--belief grid:[0.2,0.8", "brackets do not match"),
        ("--belief grid:rates=0.2,0.8", "put lists in [brackets]"),
        ("--belief 1", "belief must be one of"),
        ("--utility window:0,2", "takes only radius"),
        ("--utility matrix:[[1,0]]", "finitely many states"),
        ("--cost 0,01", "cost must be a number, got '0,01'"),
        ("--cost -1", "cost must be finite and at least 0"),
        ("--cost 0", "no horizon"),
        ("--horizon 2.5", "horizon must be a whole number"),
        ("--tol 0", "tol must be"),
        ("--max-memory lots", "such as 500MB"),
        ("--only best", "unknown rule"),
        ("--horizn 3", "--horizon"),
    ],
)
def test_bad_flags(run, flags, message):
    result = run(f"{TAKE} {flags}")
    result.check_error(message)
    assert result.out == ""
