"""Up to eight folds side by side, and their products with Z. Tables have a column for each fold."""

import numpy as np
from numpy.typing import NDArray

from lassoteach.core.arrays import Indices
from lassoteach.solvers.exact.data import Data, sparse_dot
from lassoteach.solvers.exact.native.compiled import inner
from lassoteach.solvers.exact.native.lanes import zeros_like
from lassoteach.solvers.exact.native.memory import load, store
from lassoteach.solvers.exact.native.records import (
    Places,
    Singles,
    SingleTable,
    Table,
    Vector,
    finder,
)

Either = NDArray[np.floating]  # single precision, or double


class Team:
    data: Data
    values: Vector  # the numbers that Z stores
    singles: Singles  # the same in single precision
    squares: Singles
    typical_variance: float

    # One row each.
    lam: Table
    tolerance: Table
    noise: Table
    worst: Table  # the violation at beta

    # A row for each row of data.
    weights: Table
    eta: Table
    residual: Table  # W (y - mu)
    curvature: SingleTable  # W variance(mu), over `typical_variance` so that it stays in range
    change: SingleTable  # scratch

    # A row for each column (that is, each row of Z). The first five are as in `Batch`.
    centre: Table
    per_sd: Table
    penalty: Table
    ridge: Table
    grain: Table
    lone: SingleTable  # 1 for a column that is in just one of a fold's training rows
    beta: Table
    ahead: Table  # the correlation at the latest point tried
    every: Places  # 0, 1, 2 and so on
    used: Places  # scratch
    trail: Table  # a few earlier betas, one after another
    shares: Table  # of each of those, in a first guess

    # A row for each column that some fold may move, as `listed`.
    listed: Places
    start: Table  # beta, before the step
    push: Table  # lambda penalty sign
    unmet: Table  # what the step is to remove: the correlation, less the penalty's slope
    free: SingleTable  # 1 where this fold may move it
    added: SingleTable  # to the Hessian's diagonal
    step: SingleTable
    give: SingleTable  # this and the rest are scratch for `conjugate`
    own: SingleTable
    left: SingleTable
    inverse: SingleTable
    direction: SingleTable
    image: SingleTable

    products: int  # that conjugate gradients may still use


find_team = finder(Team)


@inner
def spread(data: Data, values: Either, columns: Indices, x: Either, out: Either) -> None:
    """out = Z[columns].T @ x, where Z stores `values`."""
    starts, rows, n = data.starts, data.rows, len(out)
    for i in range(n):
        store(out, i, 0)
    for k in range(len(columns) if len(starts) else 0):
        share = load(x, k)
        for at in range(np.uintp(starts[columns[k]]), np.uintp(starts[columns[k] + 1])):
            store(
                out,
                rows[at],
                load(out, rows[at]) + values[at] * share,
            )
    last, width = len(columns) - 1, data.Z.shape[1]
    for k in range(0, 0 if len(starts) else len(columns), 4):
        second, third, fourth = min(k + 1, last), min(k + 2, last), min(k + 3, last)
        a, b = values[columns[k] * width :], values[columns[second] * width :]
        c, d = values[columns[third] * width :], values[columns[fourth] * width :]
        s, t = load(x, k), load(x, second) * (k + 1 <= last)
        u, v = load(x, third) * (k + 2 <= last), load(x, fourth) * (k + 3 <= last)
        for i in range(n):
            store(out, i, load(out, i) + a[i] * s + b[i] * t + c[i] * u + d[i] * v)


@inner
def collect(data: Data, values: Either, columns: Indices, x: Either, out: Either) -> None:
    """out = Z[columns] @ x, likewise."""
    starts, n, zero = data.starts, len(x), zeros_like(load(x, 0))
    for k in range(len(columns) if len(starts) else 0):
        store(out, k, sparse_dot(data, values, columns[k], x))
    last, width = len(columns) - 1, data.Z.shape[1]
    for k in range(0, 0 if len(starts) else len(columns), 4):
        second, third, fourth = min(k + 1, last), min(k + 2, last), min(k + 3, last)
        a, b = values[columns[k] * width :], values[columns[second] * width :]
        c, d = values[columns[third] * width :], values[columns[fourth] * width :]
        s = t = u = v = zero
        for i in range(n):
            row = load(x, i)
            s, t, u, v = s + a[i] * row, t + b[i] * row, u + c[i] * row, v + d[i] * row
        store(out, fourth, v)
        store(out, third, u)
        store(out, second, t)
        store(out, k, s)
