"""The Beta distribution's tails and best estimates, slowly and in high precision."""

import mpmath as mp


def log_slope(x, y, a, b):
    return a * mp.log(x) + b * mp.log(y) + mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)


def lower_by_fraction(x, y, a, b):
    """DLMF 8.17.22, evaluated backwards from twice the depth until it settles."""
    depth, previous = 16, 0
    while True:
        value = 1
        for n in range(depth, 0, -1):
            m = n // 2
            top = -(a + m) * (a + b + m) if n % 2 else m * (b - m)
            value = 1 + top * x / ((a + n - 1) * (a + n)) / value
        if abs(previous / value - 1) < 1e-32:
            return mp.exp(log_slope(x, y, a, b)) / (a * value)
        depth, previous = 2 * depth, value


def lower_by_quadrature(x, y, a, b):
    """For two large shapes and x near the mean, where the fraction is slow."""
    sd = mp.sqrt(a * b / (a + b) ** 3)

    def ratio(z):
        with mp.workdps(70):
            return mp.exp((a - 1) * mp.log(1 - z * sd / x) + (b - 1) * mp.log(1 + z * sd / y))

    with mp.workdps(22):
        area = mp.quad(ratio, [0, 4, 14], method="gauss-legendre")
    return area * sd * mp.exp(log_slope(x, y, a, b)) / (x * y)


def tails(x, a, b):
    with mp.workdps(70):
        x, a, b = map(mp.mpf, (x, a, b))
        y = 1 - x
        if x <= 0 or y <= 0:
            return (0, 1) if x <= 0 else (1, 0)
        near = min(a, b) > 1e4 and (a * y - b * x) ** 2 < 9 * a * b / (a + b)
        method = lower_by_quadrature if near else lower_by_fraction
        if x < (a + 1) / (a + b + 2):
            lower = method(x, y, a, b)
            return lower, 1 - lower
        upper = method(y, x, b, a)
        return 1 - upper, upper


def absolute_loss(act, a, b):
    """E|theta - act| for any act, from the partial mean."""
    with mp.workdps(70):
        act, a, b = map(mp.mpf, (act, a, b))
        lower, upper = tails(act, a, b)
        slope = mp.exp(log_slope(act, 1 - act, a, b))
        return (act - a / (a + b)) * (lower - upper) + 2 * slope / (a + b)


def best_window(a, b, radius):
    """The best centre and its loss, by bisection on the densities at the edges."""
    with mp.workdps(70):
        a, b, r = map(mp.mpf, (a, b, radius))
        centres = [r, 1 - r]
        if min(a, b) > 1:
            low, high = centres
            for _ in range(160):
                c = (low + high) / 2
                rising = (a - 1) * mp.atanh(r / c) > (b - 1) * mp.atanh(r / (1 - c))
                low, high = (c, high) if rising else (low, c)
            centres = [low]
        losses = [tails(c - r, a, b)[0] + tails(c + r, a, b)[1] for c in centres]
        best = 0 if losses[0] <= losses[-1] * (1 + mp.mpf(1e-30)) else -1
        return centres[best], losses[best]
