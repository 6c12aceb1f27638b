"""Exactly two options with two payoffs each, which have kernels of their own."""
