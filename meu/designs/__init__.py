"""The fixed-sample design of each family of problems."""
