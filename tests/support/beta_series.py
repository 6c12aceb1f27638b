"""Derives the tables of meu/_kernels/beta_series.h. Run this file to print that header.

The notation is that of incomplete_beta.pyx. Each coefficient is a polynomial in pq, up to a factor
d = q - p, so it is worked out at a few values of d in high precision and interpolated.
"""

import textwrap

import mpmath as mp

DENSITY_TERMS = 32
MEDIAN_TERMS = 14


def product(u, v):
    return [mp.fdot(u[: n + 1], v[n::-1]) for n in range(len(u))]


def reciprocal(u):
    v = [1 / u[0]]
    for n in range(1, len(u)):
        v.append(-mp.fdot(u[1 : n + 1], v[::-1]) / u[0])
    return v


def powers(u, count):
    result = [[mp.mpf(1)] + [mp.mpf(0)] * (len(u) - 1)]
    while len(result) < count:
        result.append(product(result[-1], u))
    return result


def offset_series(d):
    """w / eta in powers of eta, from w w' = eta (1 + d w - pq w^2)."""
    pq = (1 - d * d) / 4
    w, square = [mp.mpf(1)], [mp.mpf(1)]
    for n in range(1, DENSITY_TERMS):
        square.append(2 * (d * w[n - 1] - (pq * square[n - 2] if n > 1 else 0)) / (n + 2))
        w.append((square[n] - mp.fdot(w[1:], w[:0:-1])) / 2)
    return w


def series_at(d):
    """The density in powers of eta; the median's shift and the loss in powers of 1/h."""
    w = offset_series(d)
    c = reciprocal(w)
    orders = range(MEDIAN_TERMS)
    gauss = [mp.mpf(-0.5) ** j / mp.factorial(j) for j in orders]

    # The median is at eta = v / h, where the mass from 0 to eta balances the odd part of c.
    v = []
    for n in orders:
        v_to = powers([*v, mp.mpf(0)], 2 * n + 2)
        mass = mp.fsum(
            c[k] * gauss[j] * v_to[2 * j + k + 1][n - j - k] / (2 * j + k + 1)
            for j in range(n + 1)
            for k in range(n + 1 - j)
        )
        v.append(c[2 * n + 1] * mp.fac2(2 * n) - mass)

    v_to = powers(v, 2 * MEDIAN_TERMS)
    shift = [mp.fsum(w[k] * v_to[k + 1][n - k] for k in range(n + 1)) / d for n in orders]
    height = [mp.fsum(gauss[j] * v_to[2 * j][n - j] for j in range(n + 1)) for n in orders]
    loss = product(height, reciprocal([c[2 * n] * mp.fac2(2 * n - 1) for n in orders]))
    return [c[k] / d ** (k % 2) for k in range(DENSITY_TERMS)], shift, loss


def tables():
    """Rows of polynomial coefficients in pq, lowest power first."""
    with mp.workdps(100):
        nodes = [mp.mpf(i + 1) / DENSITY_TERMS for i in range(DENSITY_TERMS // 2)]
        values = [series_at(d) for d in nodes]
        inverse = mp.matrix([[((1 - d * d) / 4) ** j for j in range(len(nodes))] for d in nodes])
        inverse **= -1

        def row(table, k, degree):
            fitted = inverse * mp.matrix([value[table][k] for value in values])
            assert all(abs(x) < 1e-50 for x in list(fitted)[degree + 1 :])
            return [float(mp.chop(fitted[j], 1e-50)) for j in range(degree + 1)]

        return {
            "BETA_DENSITY": [row(0, k, k // 2) for k in range(DENSITY_TERMS)],
            "BETA_MEDIAN": [row(1, k, k) for k in range(MEDIAN_TERMS)],
            "BETA_LOSS": [row(2, k, k) for k in range(MEDIAN_TERMS)],
        }


def header():
    lines = [
        "/* Printed by tests/support/beta_series.py. Row k is a polynomial in pq, lowest first. */",
        "#pragma once",
    ]
    for name, rows in tables().items():
        lines += ["", f"static const double {name}[{len(rows)}][{len(rows[-1])}] = {{"]
        for row in rows:
            text = "{" + ", ".join(map(repr, row)) + "},"
            lines += textwrap.wrap(text, 100, initial_indent="    ", subsequent_indent="     ")
        lines.append("};")
    return "\n".join(lines)


if __name__ == "__main__":
    print(header())
