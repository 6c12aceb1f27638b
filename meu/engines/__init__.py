"""Ways to solve a process: `general` takes any, and each other is faster for some.

An engine is a package with the members of `meu.solvers.engines.Engine`. None imports another.
"""
