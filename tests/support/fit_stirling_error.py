"""Prints the coefficients of the rational function in meu/_kernels/stirling.pxd, and its error."""

import mpmath as mp

DEGREE = 7  # of the numerator; the denominator is monic and one higher


def stirling_error(x):
    return mp.loggamma(x + 1) - (x + 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


def interpolate():
    """Exact at Chebyshev points of log x, for x from 1 to 10."""
    count = 2 * DEGREE + 2
    points = [10 ** ((1 + mp.cospi(mp.mpf(2 * i + 1) / (2 * count))) / 2) for i in range(count)]
    powers = range(DEGREE, -1, -1)
    rows = [[x**j / stirling_error(x) for j in powers] + [-(x**j) for j in powers] for x in points]
    solution = [float(c) for c in mp.lu_solve(rows, [x ** (DEGREE + 1) for x in points])]
    return solution[: DEGREE + 1], [1.0, *solution[DEGREE + 1 :]]


if __name__ == "__main__":
    mp.mp.dps = 60
    top, bottom = interpolate()
    grid = mp.linspace(1, 10, 2000)
    error = max(abs(mp.polyval(top, x) / mp.polyval(bottom, x) - stirling_error(x)) for x in grid)
    print(top, bottom, float(error), sep="\n")
