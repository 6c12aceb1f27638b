"""A `StoppingProblem`, from functions or from arrays."""
