"""The policy of each family of problems."""
