"""`meu fit`."""

import textwrap
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from meu._support import text
from meu.cli import frames, logs, output, pictures, shorthand
from meu.cli.catalog import BELIEFS, UTILITIES
from meu.cli.options import json_option

if TYPE_CHECKING:
    import pandas as pd

    from meu.behavior import Fit

_MODELS = ("planned", "sequential", "myopic", "geometric")


@click.command(short_help="Fit models of stopping to participants' logs, and compare them.")
@logs.log_options
@click.option(
    "--model",
    "models",
    type=click.Choice([*_MODELS, "all"]),
    multiple=True,
    help="Repeat it to compare models; all is each that the log allows.  [default: planned]",
)
@click.option("--by", metavar="COLUMN", multiple=True, help="Fit each group, or each subject.")
@click.option("--prior", metavar="BELIEF", help="About each option, or the urns.  [default: flat]")
@click.option("--utility", metavar="UTILITY", help="For planned.  [default: quadratic]")
@click.option(
    "--shared-by",
    metavar="K",
    type=int,
    help="For planned: options in a trial with no known problem.  [default: 2]",
)
@click.option("--lookahead", metavar="K", type=int, help="For myopic.  [default: 1]")
@click.option("--escalating", is_flag=True, help="Let the cost grow from draw to draw.")
@click.option("--fix", metavar="NAME=X", multiple=True, help="Hold a parameter, as in lapse=0.")
@click.option(
    "--costs",
    metavar="LOW,HIGH,POINTS",
    help="Fit one cost in the payoffs' units (planned: the utility's), on this log-spaced grid "
    "or on auto.",
)
@click.option(
    "--cost-shares",
    metavar="LOW,HIGH,POINTS",
    help="Fit one share of each problem's spread, as sequential and myopic do by default.",
)
@click.option("--min-size", metavar="N", type=int, help="The fewest draws that were allowed.")
@click.option("--level", metavar="P", default=0.95, help="Of the intervals.  [default: 0.95]")
@click.option("--workers", metavar="N", type=int, help="Threads.  [default: the cores at hand]")
@click.option("--output", "-o", "path", metavar="FILE", help="Write the whole table as CSV.")
@pictures.option
@json_option
def fit(
    models: tuple[str, ...],
    by: tuple[str, ...],
    prior: str | None,
    utility: str | None,
    shared_by: int | None,
    fix: tuple[str, ...],
    costs: str | None,
    cost_shares: str | None,
    path: str | None,
    plot: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Find the cost per draw that people act on, by maximum likelihood.

    A parameter that the data do not pin down is shown as "-". The assumptions follow the
    table, or with --json go to standard error.

    \b
      meu fit log.csv --by condition
      meu fit log.csv --model all --by subject --output fits.csv
    """
    pictures.check(plot, path)
    own = ("lookahead", "escalating", "min_size", "level", "workers")
    settings = {name: flags.pop(name) for name in own} | {
        "prior": None if prior is None else BELIEFS.build(prior),
        "utility": None if utility is None else UTILITIES.build(utility),
        "options": shared_by,
        "fixed": dict(map(_held, fix)),
        "costs": _grid("--costs", costs),
        "cost_shares": _grid("--cost-shares", cost_shares),
    }
    log = logs.as_log(**flags)
    from meu.behavior.fitting.compare import fit_each, side_by_side
    from meu.behavior.writing import write_csv

    chosen = None if "all" in models else list(dict.fromkeys(models or ["planned"]))
    fits = fit_each(log, chosen, by, **settings)
    table = fits[0].table if len(fits) == 1 else side_by_side([(x.model, x) for x in fits], True)
    if path is not None:
        with frames.writing(path):
            write_csv(table, path)
    if as_json:
        output.show_json(_cells(table, None).to_dict("records"))
        click.echo(_assumptions(fits), err=True)
    else:
        if path is None:
            shown = _cells(table[_columns(fits, table)], "-")
            rows = [list(map(_readable, row)) for row in shown.to_numpy().tolist()]
            output.show(text.table([list(shown.columns), *rows]) + "\n")
        output.show(_assumptions(fits))
    logs.show_reading(log, as_json)
    if plot is not None:
        from meu.plot import likelihood_profile

        pictures.write(plot, [(f"{x.model} model", [partial(likelihood_profile, x)]) for x in fits])


def _columns(fits: "list[Fit]", table: "pd.DataFrame") -> list[str]:
    """A cost is shown in the payoffs' units, or as a share where it has no one value in them."""
    mains = sorted({_main_cost(own) for own in fits if own.searched != "stop"}) or ["stop"]
    names = [*fits[0].by, "model"]
    for name in mains:
        names += [name, f"{name}_low", f"{name}_high"]
        names += [f"{name}_gaps"] * bool(table[f"{name}_gaps"].dropna().map(bool).any())
    if len(fits) > 1:
        names += ["delta_aic", "delta_bic"]
    else:
        names += [name for name in fits[0].parameters[1:] if not name.startswith("cost")]
    return [*names, "log_likelihood", "trials"]


def _main_cost(fit: "Fit") -> str:
    return "cost" if fit.maximum["cost"].notna().all() else "cost_share"


def _readable(cell: Any) -> Any:
    if not isinstance(cell, tuple):
        return cell
    return ", ".join(f"{low:.3g} to {high:.3g}" for low, high in cell) or "none"


def _assumptions(fits: "list[Fit]") -> str:
    lines = []
    for own in fits:
        lines.append(f"The {own.model} model assumes")
        lines += [f"  {name}: {said}" for name, said in own.assumptions.items()]
        lines += [f"  Note: {note}" for note in own.notes]
    return "\n".join(
        textwrap.fill(text.cell(line), 100, subsequent_indent="    ") for line in lines
    )


def _cells(table: "pd.DataFrame", missing: str | None) -> "pd.DataFrame":
    def plain(value: Any) -> Any:
        return value if isinstance(value, str | int | float | tuple) else str(value)

    return table.astype(object).map(plain).astype(object).where(table.notna(), missing)


def _held(typed: str) -> tuple[str, Any]:
    name, equals, value = typed.partition("=")
    if not equals:
        raise ValueError(f"--fix must be NAME=X, not {typed!r}")
    return name.strip(), shorthand.value(value)


def _grid(flag: str, typed: str | None) -> list[float] | str | None:
    if typed is None or typed == "auto":
        return typed
    match shorthand.value(f"[{typed}]"):
        case [int() | float() as low, int() | float() as high, int(points)] if (
            0 < low < high and 3 <= points <= 10_000
        ):
            return [low * (high / low) ** (i / (points - 1)) for i in range(points)]
    raise ValueError(
        f"{flag} must be auto, or LOW,HIGH,POINTS with 0 < LOW < HIGH and 3 to 10,000 points, "
        f"not {typed!r}"
    )
