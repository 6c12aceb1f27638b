"""Pictures of results. Each function takes a result and an optional `ax`, and returns the axes."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError(
        'meu.plot needs matplotlib: install the extra "plot", as in pip install -e ".[plot]"'
    ) from error

from meu.plot.canvas import COLOURS
from meu.plot.choices import choice_slice
from meu.plot.curves import value_curve
from meu.plot.fits import estimates, likelihood_profile, predictive_check, recovery
from meu.plot.hypotheses import cut_offs, operating_characteristic
from meu.plot.indices import gittins_indices
from meu.plot.information import evpi_curve, evppi_ranking, study_curve
from meu.plot.policies import policy_map
from meu.plot.sets import stopping_sets
from meu.plot.sizes import sample_sizes
from meu.plot.surfaces import sample_size_map

__all__ = [
    "COLOURS",
    "choice_slice",
    "cut_offs",
    "estimates",
    "evpi_curve",
    "evppi_ranking",
    "gittins_indices",
    "likelihood_profile",
    "operating_characteristic",
    "policy_map",
    "predictive_check",
    "recovery",
    "sample_size_map",
    "sample_sizes",
    "stopping_sets",
    "study_curve",
    "value_curve",
]
