"""A fold's loss, deviance / 2n, by its first two derivatives.

"Correlation" is minus the gradient: Z W (y - mu). It comes from the rows of data or, for least
squares with few columns, from the Gram matrix Z W Z', after which the rows cost nothing.
"""

import numpy as np

from lassoteach.core.arrays import Floats, Indices
from lassoteach.solvers.exact.data import Data, mean, sparse_dot, variance
from lassoteach.solvers.exact.factors.fit import Fit, Scratch, find_fit
from lassoteach.solvers.exact.factors.products import (
    clear,
    copy,
    many_dots,
    subtract_many,
    subtract_rows,
)
from lassoteach.solvers.exact.native.compiled import inner
from lassoteach.solvers.exact.native.lanes import FOLDS, STRIDE, largest, run_of
from lassoteach.solvers.exact.native.memory import read, store, write
from lassoteach.solvers.exact.native.records import Words


@inner
def correlate(team: Words, busy: Indices, scratch: Scratch, near: Indices) -> None:
    """Set `ahead`, on the columns `near`, for up to three folds."""
    first, count = find_fit(team, busy[0]), len(busy)
    beta, sums, used, m = scratch.numbers[:count], scratch.numbers[3:], scratch.more_places, 0
    x, y, z = first.point, find_fit(team, busy[count // 2]).point, find_fit(team, busy[-1]).point
    for j in near:
        used[m] = j
        m += (x[j] != 0) | (y[j] != 0) | (z[j] != 0)
    for v in range(count):
        point = find_fit(team, busy[v]).point
        for k in range(m):
            beta[v, k] = point[used[k]]
        beta[v, m] = beta[v, m + 1] = beta[v, m + 2] = 0
        clear(sums[v], len(near))
    if len(first.gram):  # such folds come one at a time
        copy(first.zy, first.ahead, len(first.zy))
        return subtract_rows(first.gram, used[:m], 0, beta[0], first.ahead)

    data, rows = first.data, scratch.rows[:count]
    for start in range(0, len(data.y), data.run):
        stop = min(start + data.run, len(data.y))
        for v in range(count):
            clear(rows[v], stop - start)
        _subtract(data, used[:m], start, stop, beta, scratch.rows)
        for v in range(count):
            _residuals(find_fit(team, busy[v]), start, stop, rows[v])
        add_products(data, near, start, stop, rows, sums)
    for v in range(count):
        ahead = find_fit(team, busy[v]).ahead
        for k in range(len(near)):
            ahead[near[k]] = sums[v, k]


@inner
def _residuals(fit: Fit, start: int, stop: int, rows: Floats) -> None:
    """Replace -Z'beta, for a run of rows, by W (y - mu)."""
    data, moved = fit.data, run_of(fit.moved if start else 0)
    for i in range(start, stop, STRIDE):
        left = stop - i
        eta = read(data.offset, i, left) - read(rows, i - start, left)
        weights = read(fit.weights, i, left)
        residual = weights * (read(data.y, i, left) - mean(data, eta))
        moved = np.maximum(moved, abs(eta - read(fit.eta, i, left)) * (weights > 0))
        write(fit.eta, i, left, eta)
        write(fit.residual, i, left, residual)
        write(rows, i - start, left, residual)
    fit.moved = largest(moved)


@inner
def update_curvature(fit: Fit) -> None:
    """Take the Hessian at the point whose correlation was taken last."""
    for i in range(0, len(fit.eta), STRIDE):
        left = len(fit.eta) - i
        slope = variance(fit.data, mean(fit.data, read(fit.eta, i, left)))
        write(fit.curvature, i, left, read(fit.weights, i, left) * slope)


@inner
def hessian_rows(fit: Fit, scratch: Scratch, columns: Indices, out: Floats) -> None:
    """The Hessian between the last `len(out)` of `columns` and all of them."""
    data, new, n = fit.data, columns[len(columns) - len(out) :], len(fit.eta)
    for v in range(len(new)):
        clear(out[v], len(columns))
        for k in range(len(columns) if len(fit.gram) else 0):
            out[v, k] = fit.gram[new[v], columns[k]]
    if len(data.starts):
        for first in range(0, len(new) if n else 0, FOLDS):
            _sparse_hessian_rows(
                fit, scratch.sides, new[first : first + FOLDS], columns, out[first:]
            )
        return
    weighted = scratch.rows[: len(new)]
    for start in range(0, n, data.run):
        stop = min(start + data.run, n)
        for v in range(len(new)):
            for i in range(start, stop, STRIDE):
                column = read(data.Z, new[v] * data.Z.shape[1] + i, stop - i)
                write(weighted[v], i - start, STRIDE, column * read(fit.curvature, i, stop - i))
        many_dots(data.Z, columns, start, stop, weighted, out)


@inner
def _sparse_hessian_rows(
    fit: Fit, sides: Floats, new: Indices, columns: Indices, out: Floats
) -> None:
    starts, rows, values, spare = fit.data.starts, fit.data.rows, fit.data.values, len(sides) - 1
    for v, j in enumerate(new):
        for at in range(starts[j], starts[j + 1]):
            sides[rows[at], v] = values[at] * fit.curvature[rows[at]]
    for k, j in enumerate(columns):
        store(sides, spare, sparse_dot(fit.data, values, j, sides))
        for v in range(len(new)):
            out[v, k] = sides[spare, v]
    for j in new:
        for at in range(starts[j], starts[j + 1]):
            store(sides, rows[at], 0)


@inner
def _subtract(data: Data, columns: Indices, start: int, stop: int, S: Floats, out: Floats) -> None:
    """out -= S @ Z[columns, start:stop]. A sparse Z is always taken whole."""
    if not len(data.starts):
        return subtract_many(data.Z, columns, start, stop, S, out)
    starts, rows, values = data.starts, data.rows, data.values
    for v in range(len(S)):
        for k in range(len(columns)):
            share, x = S[v, k], out[v]
            for at in range(starts[columns[k]], starts[columns[k] + 1]):
                x[rows[at]] -= share * values[at]


@inner
def add_products(
    data: Data, columns: Indices, start: int, stop: int, X: Floats, out: Floats
) -> None:
    """out += X @ Z[columns, start:stop].T, likewise."""
    if not len(data.starts):
        return many_dots(data.Z, columns, start, stop, X, out)
    starts, rows, values = data.starts, data.rows, data.values
    for v in range(len(X)):
        for k in range(len(columns)):
            total, x = 0.0, X[v]
            for at in range(starts[columns[k]], starts[columns[k] + 1]):
                total += values[at] * x[rows[at]]
            out[v, k] += total
