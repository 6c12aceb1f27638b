"""The tables of rules over continuous states: for each number of draws, where the rule draws on."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from meu.policy.browser.columns import Table
from meu.policy.browser.listed import REPORT
from meu.policy.regions import batch_runs
from meu.policy.rule import Rule
from meu.policy.sheets import MOST_ROWS, last_draw
from meu.processes.ratio import RatioProcess
from meu.ratios.formulas import log_ratio_formula
from meu.ratios.hypothesis import Hypothesis, log_ratio
from meu.storage.export import Sheet

_WIDEST = 1e300  # log odds that leave out only a hypothesis that is ruled out
_MARGIN = 1e-8  # about the log odds of a discrete test's state, for rounding


def _records(sheet: Sheet) -> Iterator[dict[str, Any]]:
    return (dict(zip(sheet.columns, row, strict=True)) for row in sheet.rows)


def normal_table(rule: Rule, up_to: int | None) -> Table:
    """A rule that has no sheet is refused here."""
    sheet, process, model = rule.sheet(up_to), rule.process, rule.process.model
    table: Table = {"layout": sheet.layout, "validTo": sheet.valid_to, "tie": model.noise}
    if sheet.layout == "normal-pair":
        pieces: dict[str, list[tuple[float, int]]] = {}
        lines: list[dict[int, tuple[float, float]]] = [{}, {}]
        for row in _records(sheet):
            for arm, own in enumerate(lines):
                own[row[f"n_{arm}"]] = row[f"intercept_{arm}"], row[f"slope_{arm}"]
            if not row["stop"]:
                last = process.labels.index(row["last"]) if row["n"] else -1
                piece = row["gap_below"], process.labels.index(row["next"])
                pieces.setdefault(f"{row['n_0']},{row['n_1']},{last}", []).append(piece)
        return table | {"lines": lines, "pieces": pieces}
    stages: dict[int, Table] = {}
    for row in _records(sheet):
        acts = row["act_below"], row["act_above"]
        stage = {"line": (row["intercept"], row["slope"]), "cut": row["threshold"], "acts": acts}
        ranges = stages.setdefault(row["n"], stage | {"ranges": []})["ranges"]
        if row["low"] < row["high"]:
            ranges.append((row["low"], row["high"], row.get("batch", 1)))
    is_estimate = not model.listed_acts and model.acts != (REPORT,)
    # A tie goes to the first act, or in a choice to the option last drawn.
    how = {"isEstimate": is_estimate, "tiesGoUp": process.options is not None}
    return table | how | {"stages": list(stages.values())}


def ratio_table(rule: Rule, up_to: int | None) -> Table:
    process = rule.process
    assert isinstance(process, RatioProcess)
    model, ratio = process.model, _ratio(*process.model.hypotheses)
    stages: list[list[tuple[float, float, int]]] = []
    if process.chooses_batches:
        last: int | None = last_draw(rule, up_to, lambda n: n / MOST_ROWS)
        assert last is not None
        stages, margin = [[] for _ in range(last + 1)], 0 if process.sources[0].method else _MARGIN
        for n, low, high, size in batch_runs(rule, last).tolist():
            low, high = max(low - margin, -_WIDEST), min(high + margin, _WIDEST)
            stages[int(n)].append((low, high, int(size)))
    else:
        sheet = rule.sheet(up_to)
        last = sheet.valid_to
        for row in _records(sheet):
            state = np.array([[row["n"], 0.0]])
            low, high = max(row["log_odds_lower"], -_WIDEST), min(row["log_odds_upper"], _WIDEST)
            if not process.may_stop(state)[0]:
                low, high = -math.inf, math.inf
            stages.append([(low, high, int(process.until_look(state)[0]))] if low < high else [])
    kinds = 1 if model.middles is None else len(stages)
    return {
        "layout": "test",
        "validTo": last,
        "start": process.root[1],
        "cuts": [float(model.middle_at(n)) + model.tie for n in range(kinds)],
        "acts": model.acts,
        "stages": stages,
        **ratio,
    }


def _ratio(h0: Hypothesis, h1: Hypothesis) -> Table:
    """The log likelihood ratio of every draw: listed, by formula, or infinite."""
    formula = log_ratio_formula(h0, h1)
    if not (formula.listed or formula.terms):
        raise TypeError(
            f"JavaScript has no formula for the likelihood ratio of {h0} and {h1}; export the "
            "cut-offs as .json, and add up the log ratios yourself"
        )
    listed = dict(formula.listed)
    supports = [tuple(map(float, h.support())) for h in (h0, h1)]
    for end in filter(math.isfinite, (*supports[0], *supports[1])):
        try:
            listed[end] = log_ratio(h0, h1, end, 1)
        except ValueError:
            listed[end] = math.nan
    # All that a table can show is listed, so it gives nothing else.
    ranges = [x if h.table is None else (0, 0) for h, x in zip((h0, h1), supports, strict=True)]
    return {
        "listed": list(listed.items()),
        "supports": ranges,
        "isDiscrete": bool(h0.discrete),
        "constant": formula.constant,
        "terms": formula.terms,
    }
