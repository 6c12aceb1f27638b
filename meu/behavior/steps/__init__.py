"""The steps of trials, and what models of people may read at each."""

from meu.behavior.steps.at import At
from meu.behavior.steps.features import Steps, missing
from meu.behavior.steps.setting import SETTINGS, Setting, settings_read
from meu.behavior.steps.trials import Trials, read_trials, spans

__all__ = [
    "SETTINGS",
    "At",
    "Setting",
    "Steps",
    "Trials",
    "missing",
    "read_trials",
    "settings_read",
    "spans",
]
