"""How well data pin a model down."""

import sys
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from meu._support import text
from meu._support.arrays import Floats
from meu._support.frozen import brief
from meu.plot import canvas

if TYPE_CHECKING:
    import pandas as pd

    from meu.behavior import Fit

_LABELS = {
    "cost": "cost of a draw, in the payoffs' units",
    "cost_share": "cost of a draw, as a share of the payoffs' spread",
    "stop": "chance of stopping at each draw",
}
_PLANNED_LABEL = "cost of a draw, in the utility's units"
_DEPTH = 5  # the picture goes down this many times as far as the interval's cut-off
_DASHES = ("-", "--", "-.")
_RECOVERED = {"parameter", "true", "fitted", "low", "high", "gaps", "covered"}


def likelihood_profile(fit: "Fit", ax: Axes | None = None) -> Axes:
    """Each group's log-likelihood, less its maximum, against the cost (or the chance of stopping).

    The dotted line is the usual chi-squared cut-off. For a few groups, bars mark the pieces of
    each confidence set, at the fit's own cut-off.
    """
    if not canvas.is_behavior(fit, "Fit"):
        raise canvas.wrong_kind("fit", "a result of meu.behavior.fit", fit)
    name, groups = fit.searched, len(fit.table)
    drop = NormalDist().inv_cdf((1 + fit.level) / 2) ** 2 / 2
    curves = _profiles(fit, name)
    quantity = _PLANNED_LABEL if fit.model == "planned" else _LABELS[name]
    ax = canvas.axes(ax, quantity, "log-likelihood less its maximum")
    entries: list[canvas.Entry] = []
    if groups <= len(canvas.COLOURS):
        for i, keys in enumerate(fit.table[list(fit.by)].astype(object).to_numpy().tolist()):
            label = ", ".join(
                f"{by} {text.cell(key)}" for by, key in zip(fit.by, keys, strict=True)
            )
            style = {"color": canvas.COLOURS[i], "linestyle": _DASHES[i % len(_DASHES)]}
            x, y = curves[i].T
            marker = "o" if len(x) == 1 else ""
            entries.append(canvas.line(ax, x, y, label or fit.model, marker=marker, **style))
        if name in fit.intervals["parameter"].tolist():
            entries.append((_mark_sets(ax, fit, curves), f"{fit.level * 100:g}% confidence set"))
    else:
        lines = LineCollection(curves, color=canvas.BLUE, alpha=0.4, linewidth=0.8)
        entries.append((ax.add_collection(lines), f"each of {groups:,} groups"))
    level = ax.axhline(-drop, color=canvas.GREY, linestyle=":")
    entries.append((level, f"{fit.level * 100:g}% chi-squared cut-off"))
    floor, shown = -_DEPTH * drop, []
    for x, y in (curve.T for curve in curves):
        near = np.flatnonzero(y >= min(floor, y.max()))
        shown += [x[max(near[0] - 1, 0)], x[min(near[-1] + 1, len(x) - 1)]]
    if 0 < 10 * min(shown) < max(shown):
        ax.set_xscale("log")
    else:
        ax.locator_params(axis="x", nbins=5)
    if min(shown) < max(shown):
        ax.set_xlim(min(shown), max(shown))
    ax.set_ylim(floor, -floor / 20)
    canvas.legend(ax, entries, "lower right")
    return ax


def _mark_sets(ax: Axes, fit: "Fit", curves: list[Floats]) -> LineCollection:
    """An open end runs to the end of the grid."""
    pieces = fit.intervals[fit.intervals["parameter"] == fit.searched]
    firsts = ~pieces.duplicated(list(fit.by)) if fit.by else np.arange(len(pieces)) == 0
    groups = np.cumsum(np.asarray(firsts)) - 1
    ends = pieces[["low", "high"]].to_numpy(np.float64)
    ends = np.where(np.isnan(ends), [curves[i][[0, -1], 0] for i in groups], ends)
    heights = pieces["cutoff"].to_numpy() - fit.table["log_likelihood"].to_numpy()[groups]
    colours = [canvas.COLOURS[i] for i in groups]
    return ax.hlines(heights, ends[:, 0], ends[:, 1], colors=colours, linewidth=4, alpha=0.5)


def _profiles(fit: "Fit", name: str) -> list[Floats]:
    """Rows of (value, height) for each group."""
    rows = fit.profile[[name, "log_likelihood"]].to_numpy(np.float64)
    parts = np.flatnonzero(~fit.profile.duplicated(list(fit.by)))[1:] if fit.by else 1
    tops = fit.table["log_likelihood"]
    return [own - (0, top) for own, top in zip(np.split(rows, parts), tops, strict=True)]


def recovery(
    table: "pd.DataFrame", ax: Axes | None = None, *, parameter: str | None = None
) -> Axes:
    """Fitted against true values from `recover_parameters`, or the matrix of `recover_models`.

    `parameter` is the table's first by default.
    """
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(table, pandas.DataFrame) and len(table):
        if set(table.columns) >= _RECOVERED:
            return _parameters(table, ax, parameter)
        if (table.index.name, table.columns.name) == ("simulated", "fitted"):
            if parameter is not None:
                raise ValueError(f"parameter must be None for models, got {brief(parameter)}")
            return _models(table, ax)
    raise canvas.wrong_kind("table", "a result of recover_parameters or recover_models", table)


def _parameters(table: Any, ax: Axes | None, parameter: str | None) -> Axes:
    known = table["parameter"].unique().tolist()
    parameter = known[0] if parameter is None else parameter
    if parameter not in known:
        raise ValueError(f"parameter must be one of {brief(known)}, got {brief(parameter)}")
    rows = table[table["parameter"] == parameter]
    true, fitted = rows[["true", "fitted"]].to_numpy(np.float64).T
    found, covered = np.isfinite(fitted), rows["covered"].to_numpy(bool)
    ax = canvas.axes(ax, f"true {parameter} of a simulated person", f"fitted {parameter}")
    entries = []
    for kept, label, colour, marker in (
        (found & covered, "interval covers the truth", canvas.BLUE, "o"),
        (found & ~covered, "interval misses it", canvas.RED, "s"),
    ):
        if kept.any():
            ax.vlines(*_pieces(rows[kept]).T, color=colour, alpha=0.4, linewidth=1)
            style = {"color": colour, "marker": marker, "markersize": 4, "linestyle": "none"}
            entries.append(canvas.line(ax, true[kept], fitted[kept], label, **style))
    if not found.all():
        style = {"color": "black", "marker": "x", "linestyle": "none"}
        style["transform"], foot = ax.get_xaxis_transform(), np.full((~found).sum(), 0.02)
        entries.append(canvas.line(ax, true[~found], foot, "not identified", **style))
    values = np.concatenate((true, fitted[found]))
    span = [values.min(), values.max()]
    entries.append(canvas.line(ax, span, span, "fitted = true", color=canvas.GREY, linestyle=":"))
    if 0 < 10 * span[0] < span[1]:
        ax.set(xscale="log", yscale="log")
    canvas.legend(ax, entries, "upper left")
    return ax


def _pieces(rows: Any) -> Floats:
    """Rows of (true value, low, high), one for each piece of each confidence set."""
    pieces = []
    for row in rows.itertuples():
        ends = np.concatenate(([row.low], np.ravel(row.gaps), [row.high]))
        pieces += [(row.true, low, high) for low, high in ends.reshape(-1, 2)]
    return np.array(pieces)


def _models(table: Any, ax: Axes | None) -> Axes:
    shares = table.to_numpy(np.float64)
    ax = canvas.axes(ax, "model that fits best", "simulated model")
    image = ax.imshow(shares, cmap=canvas.SHADES, vmin=0, vmax=1, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="share of simulated people")
    for (i, j), share in np.ndenumerate(shares):
        ink = "black" if share > 0.5 else "white"
        ax.text(j, i, f"{share:.2f}", color=ink, ha="center", va="center")
    for axis, names in ((ax.xaxis, table.columns), (ax.yaxis, table.index)):
        axis.set_ticks(range(len(names)), list(map(text.cell, names)), **canvas.LITERAL)
    return ax
