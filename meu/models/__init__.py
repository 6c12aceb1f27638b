"""A belief and a utility together, in the form that the kernels solve."""
