"""A solver's rule from the general engine, to hold a tuned engine against."""

import meu
from meu.engines import general


def by_general_engine(solver, problem):
    asked = solver._settings()
    return meu.Policy(problem, general.rule(problem, problem.process(asked), asked, None))
