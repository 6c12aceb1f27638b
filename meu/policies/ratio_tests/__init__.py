"""Sequential tests with cut-offs on the likelihood ratio."""
