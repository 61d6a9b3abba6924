"""Solve with a fold's Cholesky factor, and update it: m^2 operations, where a new one takes m^3."""

import numpy as np

from lassoteach.core.arrays import Floats, Indices
from lassoteach.solvers.exact.factors.fit import Fit, Scratch
from lassoteach.solvers.exact.factors.products import many_dots, subtract_rows
from lassoteach.solvers.exact.native.compiled import inner


@inner
def forward(fit: Fit, scratch: Scratch, X: Floats) -> None:
    """Replace each row x of X by L^-1 x."""
    L, rows, sums, m = fit.L, fit.rows, scratch.sums, fit.size
    for first in range(0, m, 4):
        stop = min(first + 4, m)
        for v in range(len(X)):
            sums[v, 0] = sums[v, 1] = sums[v, 2] = sums[v, 3] = 0
        many_dots(L, rows[first:stop], 0, first, X, sums)
        for i in range(first, stop):
            row = L[rows[i]]
            inverse = 1 / row[i]
            for v in range(len(X)):
                left = X[v, i] - sums[v, i - first]
                for j in range(max(first, i - 3), i):
                    left -= row[j] * X[v, j]
                X[v, i] = left * inverse


@inner
def backward(fit: Fit, x: Floats) -> None:
    """Replace x by L'^-1 x."""
    L, rows = fit.L, fit.rows
    for first in range((fit.size - 1) // 4 * 4, -1, -4):
        stop = min(first + 4, fit.size)
        for i in range(stop - 1, first - 1, -1):
            row = L[rows[i]]
            x[i] *= 1 / row[i]
            for j in range(max(first, i - 3), i):
                x[j] -= row[j] * x[i]
        subtract_rows(L, rows[first:stop], 0, x[first:stop], x[:first])


@inner
def drop(fit: Fit, scratch: Scratch, slot: int) -> None:
    """Cut out a row of L. Those below move up, and rotating its columns restores the triangle."""
    L, rows, slots, m, cut = fit.L, fit.rows, fit.slots, fit.size - 1, fit.rows[slot]
    cos, sin, spill = scratch.numbers[1], scratch.numbers[2], scratch.numbers[3]
    for i in range(slot, m):
        slots[i], rows[i], spill[i] = slots[i + 1], rows[i + 1], L[rows[i + 1], slot]
    rows[m], fit.size = cut, m
    for first in range(slot, m, 4):
        stop = min(first + 4, m)
        if stop - first == 4:
            _rotate_four(L, rows[first:], slot, cos[slot:first], sin[slot:first], spill[first:])
        for i in range(first, stop):
            row = L[rows[i]]
            for j in range(first if stop - first == 4 else slot, i):
                row[j], spill[i] = _rotated(row[j + 1], spill[i], cos[j], sin[j])
            row[i] = np.sqrt(row[i + 1] ** 2 + spill[i] ** 2)
            cos[i], sin[i] = row[i + 1] / row[i], spill[i] / row[i]
    half = scratch.block[0]  # it turns with the rows
    spilled = half[slot]
    for j in range(slot, m):
        half[j], spilled = _rotated(half[j + 1], spilled, cos[j], sin[j])


@inner
def _rotated(entry: float, spill: float, cos: float, sin: float) -> tuple[float, float]:
    return cos * entry + sin * spill, cos * spill - sin * entry


@inner
def _rotate_four(
    L: Floats, rows: Indices, start: int, cos: Floats, sin: Floats, spill: Floats
) -> None:
    """Each rotation in a row waits for the one before, so four rows take little longer than one."""
    a, b, c, d = L[rows[0], start:], L[rows[1], start:], L[rows[2], start:], L[rows[3], start:]
    s, t, u, v = spill[0], spill[1], spill[2], spill[3]
    for j in range(len(cos)):
        a[j], s = _rotated(a[j + 1], s, cos[j], sin[j])
        b[j], t = _rotated(b[j + 1], t, cos[j], sin[j])
        c[j], u = _rotated(c[j + 1], u, cos[j], sin[j])
        d[j], v = _rotated(d[j + 1], v, cos[j], sin[j])
    spill[0], spill[1], spill[2], spill[3] = s, t, u, v
