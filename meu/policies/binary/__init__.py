"""One option whose draws are successes or failures."""
