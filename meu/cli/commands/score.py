"""`meu score`."""

from functools import partial
from typing import Any

import click

from meu._support import text
from meu.cli import frames, logs, output, pictures, shorthand
from meu.cli.catalog import BELIEFS, UTILITIES

_SHOWN = {
    "trials": "trials",
    "sample_size": "drew",
    "fixed_n": "fixed",
    "sequential_n": "sequential",
    "oversampled": "over",
    "undersampled": "under",
    "loss": "loss",
    "agrees": "agree",
}


@click.command(short_help="Set participants' sampling beside the optimum.")
@logs.log_options
@click.option(
    "--cost",
    metavar="X",
    help="Of a draw, in the payoffs' units, or a column.  [default: 0.001 of the payoffs' spread]",
)
@click.option("--prior", metavar="BELIEF", help="About each option.  [default: beta:1,1]")
@click.option("--by", metavar="COLUMN", multiple=True, help="What makes a condition. May repeat.")
@click.option("--utility", metavar="UTILITY", help="For estimating a rate.  [default: quadratic]")
@click.option(
    "--paper-cost", metavar="X", default=0.001, show_default=True, help="In that utility's units."
)
@click.option("--workers", metavar="N", type=int, help="Threads.  [default: the cores at hand]")
@click.option("--output", "-o", "path", metavar="FILE", help="Write a table as CSV.")
@click.option(
    "--table",
    type=click.Choice(["trials", "people", "conditions"]),
    help="The one to write.  [default: trials]",
)
@pictures.option
def score(
    cost: str | None,
    prior: str | None,
    by: tuple[str, ...],
    utility: str | None,
    paper_cost: float,
    workers: int | None,
    path: str | None,
    table: str | None,
    plot: str | None,
    **reading: Any,
) -> None:
    """Score the logs in FILES against the best fixed sample and the optimal rule.

    \b
      meu score examples/simulated-log.csv --by problem --output scores.csv
    """
    behavior = frames.behavior()
    pictures.check(plot, path)
    if path is not None:
        logs.refuse_to_overwrite(path, **reading)
    elif table is not None:
        raise ValueError("--table needs --output; to see each person, give --by subject")
    scores = behavior.score(
        logs.as_log(**reading),
        None if cost is None else shorthand.value(cost),
        None if prior is None else BELIEFS.build(prior),
        by,
        utility=None if utility is None else UTILITIES.build(utility),
        paper_cost=paper_cost,
        workers=workers,
    )
    if path is not None:
        with frames.writing(path):
            behavior.write_csv(getattr(scores, table or "trials"), path)
    parts = [str(scores)]
    if by:
        keys = list(scores.conditions.columns[: scores.conditions.columns.get_loc("trials")])
        shown = scores.conditions[list(dict.fromkeys([*keys, *_SHOWN]))]
        parts.append(frames.render(shown.rename(columns=_SHOWN)))
    notes = [f"Cost of a draw: {text.cell(cost or '0.001 of the spread of the payoffs')}"]
    notes += [f"Trials not scored in full ({n:,}): {why}" for why, n in scores.notes.items()]
    output.show("\n\n".join([*parts, "\n".join(notes)]))
    if plot is not None:
        from meu.plot import sample_sizes

        pictures.write(plot, [(None, [partial(sample_sizes, scores)])])
