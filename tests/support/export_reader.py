"""Whether an exported rule stops, by the look-ups that docs/saving.md describes."""


def matching(rows, **wanted):
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]


def stops_in_export(table, n, state, last):
    """`state` is the arguments of the policy's own methods."""
    rows, layout = matching(table["rows"], n=n), table["layout"]
    by_option = {i: part for i, part in enumerate(state) if isinstance(part, tuple)}
    if layout == "normal":
        (row,), (_, mean) = rows, next(iter(by_option.values()), state)
        return not row["low"] < mean < row["high"]
    if layout == "test":
        (row,) = rows
        return not row["lower"] < state[0] < row["upper"]
    if layout == "normal-pair":
        rows = matching(rows, n_0=state[0][0], n_1=state[1][0], last=last)
        a, b = (rows[0][f"intercept_{i}"] + rows[0][f"slope_{i}"] * state[i][1] for i in (0, 1))
        row = next(row for row in rows if row["gap_below"] > abs(a - b))
    elif layout == "successes":
        (row,) = (row for row in rows if row["low"] <= state[0] <= row["high"])
    elif layout == "counts":
        (row,) = matching(rows, **{f"count_{j}": count for j, count in enumerate(state)})
    elif layout == "choice":
        counts = {}
        for i, part in by_option.items():
            names = [f"count_{i}_{j}" for j in range(len(part))]
            names = [f"n_{i}", f"total_{i}"] if f"total_{i}" in rows[0] else names
            counts |= dict(zip(names, part, strict=True))
        (row,) = matching(rows, last=last, **counts)
    elif "total" in rows[0]:
        (row,) = matching(rows, total=state[1])
    else:
        (row,) = matching(rows, state=state[1])
    return bool(row["stop"])
