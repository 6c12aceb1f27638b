"""The log likelihood ratio of two hypotheses, log f0(x) - log f1(x), and its random walk."""
