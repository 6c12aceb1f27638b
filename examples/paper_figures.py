"""Redraw Figures 1 and 3 to 9 of Ostwald, Starke & Hertwig (2015), Frontiers in Psychology 6:1342.

    python examples/paper_figures.py OUT

The figures follow the paper's text and captions. Figure 1 is simulated.

1. From the text: inference beats random choice. Chosen: 1,000 simulated games; whole payoffs
   from −10 to 10; uniform rates; 10 draws an option; Be(1, 1).
3. From the text: a reference, a centred and a biased prior. Chosen: Be(½, ½), Be(5, 5) and
   Be(2, 8), also in Figures 4 to 6 and 8; n = 5, 10, 20; α, β up to 10.
4. From the text: the posterior loss and its minimum. Chosen: n = 10 with r = 1, 5, 9; the
   layout.
5. From the text: c = 0.001 in A; α, β up to 100 in B. Chosen: c = 10⁻⁶ and 10⁻⁵ in B; α, β from
   0.5.
6. From the text: c = 0.02 in A. Chosen: c = 0.002 and 0.02 in B; α, β as in Figure 5.
7. From the text: Bayes' theorem on a grid. Chosen: Be(2, 8) on 20 bins; r = 7 of n = 10; the
   layout.
8. From the text: the grid against the closed form. Chosen: 20 bins; c = 0.001; α = β from 1 to
   5; the layout.
9. From the text: the prior, the window of 0.2, c = 0.001. Chosen: the optimal n in B and D;
   what D and E show.

Panel 9F also draws the curve that peaks at the paper's n = 19; see docs/differences.md.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from scipy import stats

import meu
from meu.plot import COLOURS

PRIORS = [(0.5, 0.5), (5, 5), (2, 8)]  # chosen: the reference prior, a centred and a biased one
SIZES = [5, 10, 20]  # chosen
SHAPES = np.linspace(0.5, 100, 200)  # the paper's range, less the improper 0
GAMES, PAYOFFS, GAME_DRAWS, SEED = 1000, (-10, 10), 10, 2015  # chosen, for Figure 1
POINT_COST, INFORMATION_COST, WINDOW_COST = 0.001, 0.02, 0.001
POINT_MAP_COSTS = [1e-6, 1e-5]  # chosen, so that the right panel has n = 0 at high certainty
INFORMATION_MAP_COSTS = [0.002, 0.02]  # chosen
SHOWN_DRAWS, SHOWN_SUCCESSES = 10, 7  # chosen, for Figures 4 and 7
BINS = 20  # chosen, for Figures 7 and 8
RATES = np.arange(5, 100, 10) / 100
WEIGHTS = [0, 0.05, 0.05, 0.2, 0.2, 0.2, 0.2, 0.05, 0.05, 0]  # Eq. 57
SOLVER = meu.FixedSampleSolver()


def panels(rows, columns):
    figure = Figure((4.4 * columns, 3.4 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns)


def name(prior):
    return "Be({:g}, {:g})".format(*prior)


def shade(ax, x, y, values, label, norm=None, **labels):
    mesh = ax.pcolormesh(x, y, values, cmap="cividis", norm=norm, shading="nearest")
    ax.figure.colorbar(mesh, ax=ax, label=label)
    ax.set(**labels)


def binned(prior, bins):
    """A Beta's density at the middles of equal bins, as a belief about those rates alone."""
    rates = (np.arange(bins) + 0.5) / bins
    weights = rates ** (prior[0] - 1) * (1 - rates) ** (prior[1] - 1)
    return meu.Grid(rates, weights / weights.sum())


def likelihood(rates, n):
    """Rates x successes."""
    return np.array([meu.Grid([rate]).predictive(n) for rate in rates])


def solve(belief, utility, cost):
    return SOLVER.solve(meu.Problem(belief, utility, cost))


def figure1():
    """Choosing by the inferred expected value earns more than choosing at random."""
    rng = np.random.default_rng(SEED)
    figure, axes = panels(1, 2)
    for ax, title in zip(axes, ("A  Two gambles", "B  One gamble, or nothing"), strict=True):
        payoffs = rng.integers(*PAYOFFS, (2, GAMES, 2), endpoint=True)
        if ax is axes[1]:
            payoffs[:, :, 0] = 0
        first, second = payoffs
        rates = rng.random((GAMES, 2))
        beliefs = [meu.Beta(1, 1).update(r, GAME_DRAWS - r) for r in range(GAME_DRAWS + 1)]
        inferred = np.array([belief.mean for belief in beliefs])[rng.binomial(GAME_DRAWS, rates)]
        paid = np.where(rng.random((GAMES, 2)) < rates, first, second)
        choices = {
            "inference": (inferred * first + (1 - inferred) * second).argmax(axis=1),
            "random choice": rng.integers(2, size=GAMES),
        }
        for colour, (label, chosen) in zip(COLOURS, choices.items(), strict=False):
            ax.plot(np.cumsum(paid[np.arange(GAMES), chosen]), color=colour, label=label)
        ax.set(title=title, xlabel="simulated games", ylabel="cumulative return")
        ax.legend()
    return figure


def figure3():
    """The joint distribution of the rate and the successes, and the Beta's moments."""
    figure, axes = panels(3, 4)
    rates = (np.arange(100) + 0.5) / 100
    for row, prior in zip(axes, PRIORS, strict=True):
        for ax, n in zip(row, SIZES, strict=False):
            joint = likelihood(rates, n).T * stats.beta.pdf(rates, *prior)
            labels = {"title": f"A  {name(prior)}, n = {n}", "xlabel": "θ", "ylabel": "successes r"}
            # On a linear scale, the reference prior's peaks would hide all the rest.
            shade(ax, rates, range(n + 1), joint, "p(θ, r)", PowerNorm(0.5), **labels)
            ax.set_yticks(range(0, n + 1, 5))
    shapes = np.linspace(0.25, 10, 40)
    beliefs = [[meu.Beta(a, b) for a in shapes] for b in shapes]
    moments = {
        "expectation": [[x.mean for x in row] for row in beliefs],
        "standard deviation": [[x.variance**0.5 for x in row] for row in beliefs],
    }
    for ax, (label, values) in zip(axes[:, 3], moments.items(), strict=False):
        shade(ax, shapes, shapes, values, label, title=f"B  Prior {label}", xlabel="α", ylabel="β")
    axes[2, 3].remove()
    return figure


def figure4():
    """The posterior loss of each estimate (Eq. 33), which is least at the posterior mean."""
    figure, axes = panels(1, 3)
    estimates = np.linspace(0, 1, 201)
    for ax, prior in zip(axes, PRIORS, strict=True):
        for colour, r in zip(COLOURS, (1, 5, 9), strict=False):
            posterior = meu.Beta(*prior).update(r, SHOWN_DRAWS - r)
            losses = posterior.variance + (estimates - posterior.mean) ** 2
            ax.plot(estimates, losses, color=colour, label=f"r = {r}")
            ax.plot(posterior.mean, posterior.variance, "o", color=colour)
        ax.set(title=f"{name(prior)}, n = {SHOWN_DRAWS}", ylim=(0, 0.3))
        ax.set(xlabel="estimate of θ", ylabel="posterior expected loss")
        ax.legend()
    return figure


def curves_and_maps(utility, cost, map_costs):
    figure, (ax, *maps) = panels(1, 3)
    n = np.arange(41)
    for colour, prior in zip(COLOURS, PRIORS, strict=False):
        design = solve(meu.Beta(*prior), utility, cost)
        ax.plot(n, design.value_now + design.evsi_curve(n), "--", color=colour)
        ax.plot(n, design.curve(n), color=colour, label=f"{name(prior)}: n = {design.n}")
        ax.plot(design.n, design.value, "o", color=colour)
    ax.plot(n, -cost * n, color="black", label="−cn")
    ax.set(title=f"A  c = {cost:g}", xlabel="sample size n")
    ax.set(ylabel="terminal utility (dashed) and h(n)")
    ax.set_ylim(bottom=ax.get_ylim()[0] - 0.2 * np.ptp(ax.get_ylim()))  # room for the legend
    ax.legend(fontsize="small", loc="lower left", ncols=2)
    for ax, c in zip(maps, map_costs, strict=True):
        a, b = SHAPES, SHAPES[:, None]
        meu.plot.sample_size_map(SOLVER.solve_grid(utility, a, b, c), ax, a=a, b=b)
        ax.set(title=f"B  c = {c:g}", xlabel="α", ylabel="β")
    return figure


def figure5():
    """Optimal sample sizes for a point estimate."""
    return curves_and_maps(meu.QuadraticLoss(), POINT_COST, POINT_MAP_COSTS)


def figure6():
    """Optimal sample sizes for reporting the whole posterior."""
    return curves_and_maps(meu.LogScore(), INFORMATION_COST, INFORMATION_MAP_COSTS)


def figure7():
    """Bayes' theorem on a grid (Eq. 56)."""
    figure, axes = panels(1, 3)
    n, r, prior = SHOWN_DRAWS, SHOWN_SUCCESSES, PRIORS[2]
    belief = binned(prior, BINS)
    bars = {
        f"Prior: {name(prior)} on {BINS} bins": ("p(θ)", belief.weights),
        f"Likelihood of r = {r} in n = {n}": ("p(r | θ)", likelihood(belief.rates, n)[:, r]),
        "Posterior": ("p(θ | r)", belief.update(r, n - r).weights),
    }
    for ax, (title, (label, heights)) in zip(axes, bars.items(), strict=True):
        ax.bar(belief.rates, heights, 0.8 / BINS, color=COLOURS[0])
        ax.set(title=title, xlabel="θ", ylabel=label)
    rates = np.linspace(0, 1, 201)
    density = stats.beta.pdf(rates, prior[0] + r, prior[1] + n - r)
    axes[2].plot(rates, density / BINS, color=COLOURS[1], label="analytical")
    axes[2].legend()
    return figure


def figure8():
    """The grid's answers beside the analytical ones (Eq. 36 and 37)."""
    figure, (left, middle, right) = panels(1, 3)
    n, loss = np.arange(41), meu.QuadraticLoss()
    for colour, prior in zip(COLOURS, PRIORS, strict=False):
        exact = solve(meu.Beta(*prior), loss, POINT_COST)
        grid = solve(binned(prior, BINS), loss, POINT_COST)
        label = f"{name(prior)}: n = {exact.n}, on the grid {grid.n}"
        left.plot(n, exact.curve(n), color=colour, label=label)
        left.plot(n, grid.curve(n), ".", color=colour)
    left.set(title=f"Analytical (lines) and {BINS} bins (dots)", xlabel="sample size n")
    left.set(ylabel=f"h(n) at c = {POINT_COST:g}")
    left.legend(fontsize="small")
    shapes = np.linspace(1, 5, 33)
    continuous = np.sqrt(shapes / (2 * (2 * shapes + 1)) / POINT_COST) - 2 * shapes
    whole = SOLVER.solve_grid(loss, shapes, shapes, POINT_COST).n
    on_grid = np.array([solve(binned((a, a), BINS), loss, POINT_COST).n for a in shapes])
    middle.plot(shapes, continuous, color="black", label="Eq. 37, continuous n")
    middle.plot(shapes, whole, "o", color=COLOURS[1], label="analytical, whole n")
    middle.plot(shapes, on_grid, ".", color=COLOURS[0], label=f"{BINS} bins")
    middle.set(title="Optimal sample size", xlabel="α = β", ylabel="n")
    right.plot(shapes, continuous - whole, ".-", color="black", label="from a continuous n")
    right.plot(shapes, on_grid - whole, ".-", color=COLOURS[0], label="from the bins")
    right.set(title="Error in the optimal sample size", xlabel="α = β", ylabel="draws")
    right.set_ylim(-0.6, 0.8)
    middle.legend(fontsize="small")
    right.legend(fontsize="small")
    return figure


def figure9():
    """Eq. 57 and 58 give n = 16. The paper's 19 follows if the window loses one edge cell."""
    figure, ((a, b, c), (d, e, f)) = panels(2, 3)
    belief = meu.Grid(RATES, WEIGHTS)
    design = solve(belief, meu.Window(0.2, acts=RATES), WINDOW_COST)
    window = (abs(RATES[:, None] - RATES).round(2) <= 0.2).astype(float)  # estimates x rates
    altered = window.copy()
    altered[3, 5] = 0  # the estimate 0.35 of the rate 0.55
    printed = solve(belief, meu.UtilityMatrix(altered), WINDOW_COST)
    best, n = design.n, np.arange(51)
    r = np.arange(best + 1)

    a.bar(RATES, WEIGHTS, 0.08, color=COLOURS[0])
    a.set(title="A  Prior", xlabel="θ", ylabel="p(θ)")
    b.bar(r, belief.predictive(best), color=COLOURS[0])
    b.set(title=f"B  Outcomes of n = {best}", xlabel="successes r", ylabel="p(r)", xticks=r[::4])
    c.bar(RATES, window[:, 4], 0.08, color=COLOURS[0])
    c.set(title="C  Utility at θ = 0.45", xlabel="estimate of θ", ylabel="terminal utility")
    expected = np.array([window @ belief.update(k, best - k).weights for k in r]).T
    labels = {"xlabel": "successes r", "ylabel": "estimate of θ", "xticks": r[::4]}
    shade(d, r, RATES, expected, "posterior expected utility", title="D  Best estimates", **labels)
    d.plot(r, design.best_acts(), "o", color="black", markersize=4)
    e.plot(n, design.value_now + design.evsi_curve(n), ".-", color=COLOURS[0])
    e.set(title="E  Before the cost", xlabel="sample size n", ylabel="expected terminal utility")
    for result, colour, label in (
        (design, COLOURS[0], "as written"),
        (printed, COLOURS[1], "one edge cell dropped"),
    ):
        f.plot(n, result.curve(n), color=colour, label=f"{label}: n = {result.n}")
        f.plot(result.n, result.value, "o", color=colour)
    f.set(title=f"F  c = {WINDOW_COST:g}", xlabel="sample size n", ylabel="h(n)")
    f.legend()
    return figure


FIGURES = (figure1, figure3, figure4, figure5, figure6, figure7, figure8, figure9)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="the folder for figure1.png and the others")
    out = parser.parse_args(arguments).out
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make the folder {out}: {error.strerror}")
    for draw in FIGURES:
        path = out / f"{draw.__name__}.png"
        draw().savefig(path, dpi=110)
        print(path)


if __name__ == "__main__":
    main()
