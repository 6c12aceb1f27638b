# Best estimates of a rate under a Beta belief, as ufuncs.
