"""A stopping problem as stages of numbered states, which is how the kernels see it."""
