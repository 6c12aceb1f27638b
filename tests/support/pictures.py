"""Read back what a picture shows."""

import numpy as np
from matplotlib.colors import to_hex


def labels(ax):
    return [label.get_text() for label in ax.get_legend().get_texts()]


def line(ax, start):
    (found,) = (x for x in ax.lines if x.get_label().startswith(start))
    return np.asarray(found.get_xdata(), float), np.asarray(found.get_ydata(), float)


def cells(ax):
    """The middle of each painted cell, and the name that the legend gives its colour."""
    (mesh,) = ax.collections
    handles = zip(ax.get_legend().legend_handles, labels(ax), strict=True)
    names = {to_hex(x.get_facecolor()): name for x, name in handles if hasattr(x, "get_facecolor")}
    corners = np.asarray(mesh.get_coordinates())
    middles = ((corners[:-1, :-1] + corners[1:, 1:]) / 2).reshape(-1, 2).tolist()
    codes = mesh.get_array().ravel()
    named = {x: names[to_hex(mesh.to_rgba(x))] for x in set(codes.compressed().tolist())}
    return {
        tuple(at): named[x] for at, x in zip(middles, codes.tolist(), strict=True) if x is not None
    }


def dots(ax):
    return {tuple(at): x.get_label() for x in ax.collections for at in x.get_offsets().tolist()}
