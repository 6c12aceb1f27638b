"""Any number of options with two payoffs each."""
