"""Plumbing that every floor uses: checks, immutability, limits, progress and text."""
