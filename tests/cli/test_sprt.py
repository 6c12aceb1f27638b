import pytest
from pytest import approx

COINS = "sprt --h0 bernoulli:0.3 --h1 bernoulli:0.7"
RATES = "--alpha 0.05 --beta 0.05"


def test_both_commands_read_the_example(run, root):
    path = root / "examples" / "wald-friedman.toml"
    found = run("sprt --json", path).json
    assert (found["risk"], found["lower"]) == approx((7.643, 0.213), abs=5e-4)
    assert run("solve --json", path).json == found
    assert "7.642" in run("solve", path).out
    assert run(f"sprt --json {RATES}", path).json["upper_ratio"] == approx(19)


def test_wald_from_flags_and_from_a_file(run, tmp_path):
    found = run(f"{COINS} {RATES} --json").json
    assert found["type1_error"] == approx(0.0326, abs=5e-5) and found["approximation"] is None
    path = tmp_path / "wald.toml"
    path.write_text(
        'alpha = 0.05\nbeta = 0.05\nh0 = "Bernoulli:p=0.3"\n'
        '[h1]\nkind = "rv_discrete"\nvalues = [0, 1]\nprobabilities = [0.3, 0.7]\n'
    )
    assert run("solve --json", path).json["type1_error"] == approx(found["type1_error"])
    assert run("sprt --horizon 3 --json", path).json["type1_error"] == approx(0.3**3)


def test_a_capped_test_prints_its_power(run):
    line = "sprt --h0 bernoulli:.04 --h1 bernoulli:.1 --alpha .04 --beta .2 --horizon 75"
    found, out = run(f"{line} --json").json, run(line).out
    assert found["type1_error"] <= 0.04 and found["power"] == 1 - found["type2_error"]
    assert f"The power is {found['power']:.4g}, short of the 0.8 asked for." in out
    assert f"{found['final_ratio']:.6g}" in out


def test_shapes_that_differ_only_in_case(run):
    line = f"sprt --h0 hypergeom:20,7,5 --h1 hypergeom:M=20,n=12,N=5 {RATES}"
    assert "hypergeom(M=20, n=12, N=5)" in run(line).out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sprt", "--h0 and --h1"),
        (COINS, "missing type1_loss"),
        (f"{COINS} {RATES} --cost 1", "not both"),
        (f"sprt --h0 ttest_ind:1 --h1 norm {RATES}", "h0: unknown distribution"),
        (f"sprt --h0 norm --h1 beta:1 {RATES}", "h1: missing b"),
        (f"sprt --h0 norm:0,1,2 --h1 norm {RATES}", "takes only loc, scale"),
        (f"sprt --h0 norm:x --h1 norm {RATES}", "loc must be a number"),
    ],
)
def test_bad_input(run, line, message):
    run(line).check_error(message)


def test_the_fewest_draws_from_flags_and_from_a_file(run, tmp_path):
    line = "sprt --h0 bernoulli:0.1 --h1 bernoulli:0.3 --alpha 0.05 --beta 0.2"
    found = run(f"{line} --stages 2 --json").json
    assert (found["kind"], found["looks"]) == ("optimal-test", [10, 29])
    assert found["expected_samples_h0"] == approx(14.983, abs=1e-3)
    assert "after 10, 29 of at most 29" in run(f"{line} --stages 2").out
    assert "to be fewest" in run(f"{line} --looks 10,20,30 --under bernoulli:0.2").out
    path = tmp_path / "trial.toml"
    path.write_text('kind = "optimal-test"\nh0 = "bernoulli:0.1"\nh1 = "bernoulli:0.3"\n')
    assert run("sprt --alpha 0.05 --beta 0.2 --horizon 29 --json", path).json["looks"] is None
    path.write_text(path.read_text() + "alpha = 0.05\nbeta = 0.2\nstages = 2\n")
    rows = run("solve --boundaries --json", path).json["boundary_table"]
    stops = [(x["n"], x["low"], x["high"], x["act"]) for x in rows if not x["batch"]]
    assert stops == [(10, 0, 1, "H0"), (10, 5, None, "H1"), (29, 0, 5, "H0"), (29, 6, None, "H1")]
