"""Simulation-based calibration: people come from the very prior that a fit assumes."""

import numpy as np
import pandas as pd

from meu.behavior import fit, simulate


def coverage(model, tasks, trials, people, studies, seed, **settings):
    """By parameter and kind of fit: how often 95% intervals hold the truth, the share of them that
    is closed, and the root mean square error in the prior's standard deviations."""
    rng, rows = np.random.default_rng(seed), []
    probe = fit(simulate(model, tasks, people=1, rng=0), model, **settings)
    parameters = probe._posed.space.own
    for _ in range(studies):
        true = {}
        for name, parameter in parameters.items():
            sd = 0 if parameter.shared else 0.35 * np.exp(0.6 * rng.normal())
            true[name] = parameter.value(rng.normal(rng.normal(), sd, people))
        log = simulate(model, tasks, trials=trials, rng=rng, **true)
        for kind in ("separate", "hierarchical"):
            found = fit(log, model, "subject", hierarchical=kind != "separate", **settings)
            for name, parameter in parameters.items():
                low, high = np.quantile(found.draws[name], [0.025, 0.975], axis=1)
                error = parameter.score(np.median(found.draws[name], 1)) - parameter.score(
                    true[name]
                )
                covered = (low <= true[name]) & (true[name] <= high)
                closed = found.table[name].notna().mean()
                rows.append((name, kind, covered.mean(), closed, (error**2).mean()))
    table = pd.DataFrame(rows, columns=["parameter", "kind", "covered", "closed", "error"])
    table = table.groupby(["parameter", "kind"]).mean()
    return table.assign(error=np.sqrt(table["error"]))
