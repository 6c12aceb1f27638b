"""The hierarchical planned and threshold models, written apart from meu for NumPyro's NUTS."""

import math

import fitting_oracle as oracle
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions, infer

numpyro.enable_x64()

# The central 95% of each prior, on the scale on which it is normal.
PRIORS = {
    "planned": {
        "cost": np.log([2e-4 / 36, 5 / 36]),
        "sigma": np.log([0.2, 5]),
        "lapse": np.log([0.001 / 0.999, 0.04 / 0.96]),
    },
    "threshold": {"bound": np.log([0.5, 30]), "noise": np.log([0.1, 10])},
}


def _planned(log, person):
    """For two options, and at least one draw."""
    sizes = log.trials["sample_size"].to_numpy()
    edges = [[oracle.quadratic_edge(n) if n > 1 else 99.0 for n in sizes + i] for i in (0, 1)]
    lapses = (20 / (19 + sizes)) ** 2 - (20 / (20 + sizes)) ** 2

    def total(cost, sigma, lapse):
        sigma = jnp.clip(jnp.exp(sigma), 0.02, 10)
        lapse = jnp.clip(jax.nn.sigmoid(lapse), 1e-6, 0.05)[person]
        high, low = jax.scipy.special.ndtr((np.array(edges) - cost[person]) / sigma[person])
        return jnp.log((1 - lapse) * (high - low) + lapse * lapses).sum()

    return total


def _threshold(log, person):
    rows = [
        (who, oracle.evidence(task, seen[:n]), 1 if n == len(seen) else -1)
        for who, (task, seen, _) in zip(person, oracle.trials_of(log), strict=True)
        for n in range(1, len(seen) + (len(seen) != task.horizon))
    ]
    who, evidence, signs = map(np.array, zip(*rows, strict=True))

    def total(bound, noise):
        odds = (evidence - jnp.exp(bound)[who]) / jnp.exp(noise)[who]
        return jax.nn.log_sigmoid(signs * odds).sum()

    return total


def sample(log, name, chains=4, draws=1000):
    """Draws by parameter, on its scale: the population's mean and sd, and each person's value."""
    person = log.trials.groupby(list(log.person)).ngroup().to_numpy()
    total = {"planned": _planned, "threshold": _threshold}[name](log, person)

    def model():
        values = {}
        for key, (low, high) in PRIORS[name].items():
            sd = (high - low) / 2 / 1.959964
            mean = numpyro.sample(f"{key} mean", distributions.Normal((low + high) / 2, sd))
            apart = numpyro.sample(f"{key} sd", distributions.LogNormal(math.log(0.35 * sd), 0.6))
            own = numpyro.sample(f"{key} scores", distributions.Normal().expand([person.max() + 1]))
            values[key] = numpyro.deterministic(key, mean + apart * own)
        numpyro.factor("trials", total(**values))

    kernel = infer.NUTS(model, init_strategy=infer.init_to_median)
    settings = {"num_warmup": draws, "num_samples": draws, "num_chains": chains}
    run = infer.MCMC(kernel, **settings, chain_method="sequential", progress_bar=False)
    run.run(jax.random.PRNGKey(0))
    return {key: np.asarray(x) for key, x in run.get_samples().items()}
