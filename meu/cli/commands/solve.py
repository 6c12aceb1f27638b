"""`meu solve`."""

import click

from meu import ProblemTooLarge
from meu.cli import jobs, options, output, spec
from meu.cli.reports import comparison, comparison_table, decision, sprt
from meu.cli.tables import TableProblem


@click.command(short_help="Find the best sample size and the best stopping rule.")
@options.problem_options
@click.option(
    "--only",
    multiple=True,
    metavar="RULE",
    help=f"Solve only for this rule: {' | '.join(comparison.RULES)}. May be repeated.",
)
@options.json_option
def solve(
    files: tuple[str, ...], only: tuple[str, ...], as_json: bool, **flags: str | None
) -> None:
    """Compare deciding now, the best fixed sample, the one-step rule and the optimal rule.

    State the problem in flags, or in TOML FILES, which flags override.

    \b
      meu solve --belief beta:1,1 --utility quadratic --cost 0.001
      meu solve --belief beta:1,1 --utility take-or-leave:4,0,3 --cost 0.01 --json
      meu solve problem.toml --horizon 20
    """
    rules = [spec.match("rule", name, comparison.RULES) for name in only] or list(comparison.RULES)
    reports = []
    for job in jobs.load(files, options.as_spec(flags)):
        with spec.within(job.file):
            if isinstance(job.problem, TableProblem):
                reports.append(decision.report(job.problem, job.title, job.file))
            elif isinstance(job.problem, sprt.PROBLEMS):
                if "sequential" not in rules:
                    raise ValueError("a hypothesis test has only the sequential rule")
                reports.append(sprt.report(job))
            else:
                reports.append(comparison.compare(job, rules))
    if as_json:
        output.show_json(reports if len(reports) > 1 else reports[0])
    else:
        output.show("\n\n\n".join(map(_render, reports)))
    _fail_if_refused(reports)


def _render(report: comparison.Report) -> str:
    renderers = {"table": decision.render} | dict.fromkeys(sprt.KINDS, sprt.render)
    render = renderers.get(report.get("kind", ""), comparison_table.render)
    return render(report)


def _fail_if_refused(reports: list[comparison.Report]) -> None:
    refusals = [
        (f"{report['file']}: " if report["file"] else "") + f"{part}: {reason}"
        for report in reports
        for part, reason in report["refused"].items()
    ]
    if refusals:
        others = f" ({len(refusals) - 1} more in the output)" if refusals[1:] else ""
        raise ProblemTooLarge(refusals[0] + others)
