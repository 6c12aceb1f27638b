import runpy
import sys
from pathlib import Path

import matplotlib
import pytest
from matplotlib.figure import Figure
from pictures import labels

import meu
from meu import plot
from meu.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
LOG = str(EXAMPLES / "simulated-log.csv")
PROBLEM = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(4, 0, 3), 0.01)
FLAGS = ["--belief", "beta:1,1", "--utility", "take-or-leave:4,0,3", "--cost", "0.01"]
COMMANDS = {
    "solve": (FLAGS, ["gain over deciding now", "successes", "share of runs"]),
    "monotone": (FLAGS, ["successes"]),
    "sprt": (
        ["--h0", "bernoulli:0.3", "--h1", "bernoulli:0.7", "--alpha", "0.1", "--beta", "0.1"],
        ["P(H0)", "chance of accepting H0", "mean number of draws"],
    ),
    "score": ([LOG, "--cost", "0.05"], ["share of runs"]),
    "fit": (
        [LOG, "--model", "geometric"],
        [
            "log-likelihood less its maximum",
            "share of trials that stop",
            "chance of stopping, if reached",
        ],
    ),
}


@pytest.fixture
def saved(monkeypatch):
    """The figures that are saved, without the time that rendering takes."""
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    return figures


@pytest.mark.parametrize("name", [name for name in plot.__all__ if name.islower()])
def test_a_wrong_kind_is_named(name):
    with pytest.raises(TypeError, match=r"must be an? .*, got Problem$"):
        getattr(plot, name)(PROBLEM)


def test_three_outcomes_have_no_map():
    problem = meu.Problem(meu.Dirichlet([0, 1, 4]), meu.MeanPayoff(2), 0.1)
    with pytest.raises(TypeError, match=r"two outcomes.*Dirichlet"):
        plot.policy_map(meu.SequentialSolver().solve(problem))


def test_without_axes_a_figure_is_opened_and_the_style_is_kept():
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    before, design = dict(matplotlib.rcParams), meu.FixedSampleSolver().solve(PROBLEM)
    ax = plot.value_curve(design)
    assert ax is pyplot.gca() and dict(matplotlib.rcParams) == before
    pyplot.close(ax.figure)
    with pytest.raises(TypeError, match="ax must be"):
        plot.value_curve(design, 20)


def test_without_matplotlib(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "meu.plot")
    assert main(["solve", *FLAGS, "--plot", str(tmp_path / "a.png")]) == 1
    out, error = capsys.readouterr()
    assert not out and 'needs matplotlib: install the extra "plot"' in error


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_draws(command, saved, tmp_path):
    arguments, ylabels = COMMANDS[command]
    assert main([command, *arguments, "--plot", str(tmp_path / "a.png")]) == 0
    assert [ax.get_ylabel() for ax in saved[0].axes] == ylabels


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("name", "cause"), [("a.txt", "must end in"), ("no/a.png", "folder")])
def test_a_bad_file_is_refused_before_the_work(command, name, cause, tmp_path, capsys):
    assert main([command, *COMMANDS[command][0], "--plot", str(tmp_path / name)]) == 2
    out, error = capsys.readouterr()
    assert not out and cause in error


def test_other_refusals(tmp_path, capsys):
    path = str(tmp_path / "a.png")
    assert main(["solve", *FLAGS, "--save", path, "--plot", path]) == 2
    assert main(["solve", str(EXAMPLES / "dominance.toml"), "--plot", path]) == 2
    out, error = capsys.readouterr()
    assert not out and "file of its own" in error and "decision table" in error


@pytest.mark.parametrize(
    ("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_the_suffix_gives_the_format(name, start, tmp_path):
    problem, path = tmp_path / "p.toml", tmp_path / name
    problem.write_text("title = '$\\oops^$'")
    assert main(["solve", str(problem), *FLAGS, "--only", "fixed", "--plot", str(path)]) == 0
    assert path.read_bytes().startswith(start)


def test_the_papers_figures(saved, tmp_path, capsys):
    runpy.run_path(str(EXAMPLES / "paper_figures.py"))["main"]([str(tmp_path)])
    names = [Path(path).name for path in capsys.readouterr().out.splitlines()]
    assert names == [f"figure{k}.png" for k in (1, 3, 4, 5, 6, 7, 8, 9)]
    for ax in saved[0].axes:
        inference, chance = (x.get_ydata()[-1] for x in ax.lines)
        assert inference > 5 * abs(chance)
    assert labels(saved[-1].axes[5]) == ["as written: n = 16", "one edge cell dropped: n = 19"]
