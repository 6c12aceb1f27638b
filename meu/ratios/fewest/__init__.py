"""The cut-offs with the fewest draws on average, among those that hold two error rates."""
