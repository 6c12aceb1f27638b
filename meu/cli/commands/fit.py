"""`meu fit`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from meu._support import text
from meu.cli import frames, logs, output, pictures, shorthand
from meu.cli.catalog import BELIEFS, UTILITIES
from meu.cli.options import json_option

if TYPE_CHECKING:
    import pandas as pd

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
@click.option("--prior", metavar="BELIEF", help="About each option.  [default: beta:1,1]")
@click.option("--utility", metavar="UTILITY", help="For planned.  [default: quadratic]")
@click.option(
    "--shared-by",
    metavar="K",
    default=2,
    help="For planned: options in a trial with no known problem.  [default: 2]",
)
@click.option("--lookahead", metavar="K", default=1, help="For myopic.  [default: 1]")
@click.option("--escalating", is_flag=True, help="Let the cost grow from draw to draw.")
@click.option("--fix", metavar="NAME=X", multiple=True, help="Hold a parameter, as in lapse=0.")
@click.option("--costs", metavar="LOW,HIGH,POINTS", help="The log-spaced grid of costs to search.")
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
    shared_by: int,
    fix: tuple[str, ...],
    costs: str | None,
    path: str | None,
    plot: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Find the cost per draw that people act on, by maximum likelihood.

    A parameter that the data do not pin down is shown as "-".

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
        "costs": None if costs is None else _grid(costs),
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
    elif path is None:
        main = "stop" if chosen == ["geometric"] else "cost"
        middle = ["delta_aic", "delta_bic"]
        if len(fits) == 1:
            middle = list(fits[0].maximum.columns[len(fits[0].by) + 1 :])
        names = [*fits[0].by, "model", main, f"{main}_low", f"{main}_high", *middle]
        shown = _cells(table[[*names, "log_likelihood", "trials"]], "-")
        output.show(text.table([list(shown.columns), *shown.to_numpy().tolist()]))
    if plot is not None:
        from meu.plot import likelihood_profile

        pictures.write(plot, [(f"{x.model} model", [partial(likelihood_profile, x)]) for x in fits])


def _cells(table: "pd.DataFrame", missing: str | None) -> "pd.DataFrame":
    def plain(value: Any) -> Any:
        return value if isinstance(value, str | int | float) else str(value)

    return table.astype(object).map(plain).astype(object).where(table.notna(), missing)


def _held(typed: str) -> tuple[str, Any]:
    name, equals, value = typed.partition("=")
    if not equals:
        raise ValueError(f"--fix must be NAME=X, not {typed!r}")
    return name.strip(), shorthand.value(value)


def _grid(typed: str) -> list[float]:
    match shorthand.value(f"[{typed}]"):
        case [int() | float() as low, int() | float() as high, int(points)] if (
            0 < low < high and 3 <= points <= 10_000
        ):
            return [low * (high / low) ** (i / (points - 1)) for i in range(points)]
    raise ValueError(
        f"--costs must be LOW,HIGH,POINTS with 0 < LOW < HIGH and 3 to 10,000 points, not {typed!r}"
    )
