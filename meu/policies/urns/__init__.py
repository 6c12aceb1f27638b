"""Options with several, or unknown, payoffs."""
