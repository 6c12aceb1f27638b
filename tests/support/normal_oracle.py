"""Take-or-leave with normal payoffs, by plain backward induction on a fine, even grid."""

import numpy as np
from scipy.signal import fftconvolve


def solve(mean, sd, noise_sd, outside, costs, lookahead=None, points=40_000):
    """The posterior means, and at each n the value of drawing and whether the rule does."""
    width = 9 * sd / points
    offsets = width * np.arange(-points, points + 1)
    stop = np.maximum(mean + offsets, outside)
    variances = 1 / (1 / sd**2 + np.arange(len(costs) + 1) / noise_sd**2)

    def draw(n, later):
        variance = variances[n] - variances[n + 1]
        near = offsets[offsets**2 <= 80 * variance]
        weights = np.exp(-(near**2) / (2 * variance))
        padded = np.pad(later, len(near) // 2, "reflect", reflect_type="odd")
        return fftconvolve(padded, weights / weights.sum(), "valid") - costs[n]

    value, rows = stop, []
    for n in reversed(range(len(costs))):
        earned = seen = draw(n, value)
        if lookahead:
            ahead = stop
            for m in reversed(range(n, min(n + lookahead, len(costs)))):
                seen = draw(m, ahead)
                ahead = np.maximum(seen, stop)
        value = np.where(seen > stop, earned, stop)
        rows.append((seen, seen > stop))
    return value[points], mean + offsets, rows[::-1]
