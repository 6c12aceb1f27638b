# The ufuncs of meu.special, and whole rows of probabilities.
