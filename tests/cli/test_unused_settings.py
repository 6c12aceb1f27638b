import pytest

WALD = 'h0 = "bernoulli:0.3"\nh1 = "bernoulli:0.7"\nalpha = 0.05\nbeta = 0.05\n'
ONE = 'belief = "beta:1,1"\nutility = "take-or-leave:1,-1"\ncost = 0.05\n'


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("oil-wildcatter", "--horizon 3", "no use for horizon"),
        ("oil-wildcatter", "--lookahead 2", "no use for lookahead"),
        ("oil-wildcatter", "--tol junk", "tol must be"),
        ("oil-wildcatter", "--only fixed", "no rules for --only"),
        ("wald-friedman", "--lookahead 2", "no use for lookahead"),
        ("wald-friedman", "--only fixed --only sequential", "only the sequential rule"),
        ("unseen-payoffs", "--only sequential --only myopic", "needs a short horizon"),
        ("two-options", "--only fixed --lookahead 2", "--lookahead has no use"),
    ],
)
def test_flags_are_refused(run, root, name, flags, message):
    run(f"solve {flags}", root / "examples" / f"{name}.toml").check_error(message)


@pytest.mark.parametrize("key", ["max_memory", "lookahead", "runs"])
def test_keys_that_no_command_can_use_are_refused(run, tmp_path, key):
    (path := tmp_path / "wald.toml").write_text(f"{WALD}{key} = 5\n")
    run("sprt", path).check_error(f"no use for {key}")


@pytest.mark.parametrize("command", ["monotone --horizon 5", "solve --only fixed"])
def test_keys_for_another_command_are_named(run, tmp_path, command):
    (path := tmp_path / "one.toml").write_text(f"{ONE}lookahead = 2\n")
    found = run(f"{command} --json", path)
    assert found.status == 0 and found.json and "lookahead is not used" in found.err
    assert not run("solve", path).err
