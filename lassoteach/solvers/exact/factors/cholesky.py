"""Solve with a fold's Cholesky factor, and update it: m^2 operations, where a new one takes m^3."""

import numpy as np

from lassoteach.core.arrays import Floats
from lassoteach.solvers.exact.factors.fit import Fit, Scratch
from lassoteach.solvers.exact.factors.products import copy, many_dots, subtract_rows
from lassoteach.solvers.exact.native.compiled import inner


@inner
def forward(fit: Fit, scratch: Scratch, X: Floats) -> None:
    """Replace each row x of X by L^-1 x."""
    L, sums, m = fit.L, scratch.sums, fit.size
    for first in range(0, m, 4):
        stop = min(first + 4, m)
        for v in range(len(X)):
            sums[v, 0] = sums[v, 1] = sums[v, 2] = sums[v, 3] = 0
        many_dots(L, scratch.every[first:stop], 0, first, X, sums)
        for i in range(first, stop):
            inverse = 1 / L[i, i]
            for v in range(len(X)):
                left = X[v, i] - sums[v, i - first]
                for j in range(max(first, i - 3), i):
                    left -= L[i, j] * X[v, j]
                X[v, i] = left * inverse


@inner
def backward(fit: Fit, scratch: Scratch, x: Floats) -> None:
    """Replace x by L'^-1 x."""
    L = fit.L
    for first in range((fit.size - 1) // 4 * 4, -1, -4):
        stop = min(first + 4, fit.size)
        for i in range(stop - 1, first - 1, -1):
            x[i] *= 1 / L[i, i]
            for j in range(max(first, i - 3), i):
                x[j] -= L[i, j] * x[i]
        subtract_rows(L, scratch.every[first:stop], 0, x[first:stop], x[:first])


@inner
def drop(fit: Fit, scratch: Scratch, slot: int) -> None:
    """Cut out a row of L. Those below move up, and rotating its columns restores the triangle."""
    L, m = fit.L, fit.size - 1
    cos, sin, spill = scratch.numbers[1], scratch.numbers[2], scratch.numbers[3]
    for first in range(slot, m, 4):
        stop = min(first + 4, m)
        for i in range(first, stop):
            fit.slots[i], spill[i] = fit.slots[i + 1], L[i + 1, slot]  # a row's entry in the cut
            copy(L[i + 1], L[i], slot)
            copy(L[i + 1, slot + 1 :], L[i, slot:], i + 1 - slot)
        if stop - first == 4:
            _rotate_four(L, first, slot, cos[slot:first], sin[slot:first], spill)
        for i in range(first, stop):
            for j in range(first if stop - first == 4 else slot, i):
                L[i, j], spill[i] = _rotated(L[i, j], spill[i], cos[j], sin[j])
            length = np.sqrt(L[i, i] ** 2 + spill[i] ** 2)
            cos[i], sin[i], L[i, i] = L[i, i] / length, spill[i] / length, length
    half = scratch.half[0]  # it turns with the rows
    cut, fit.size = half[slot], m
    for j in range(slot, m):
        half[j], cut = _rotated(half[j + 1], cut, cos[j], sin[j])


@inner
def _rotated(entry: float, spill: float, cos: float, sin: float) -> tuple[float, float]:
    return cos * entry + sin * spill, cos * spill - sin * entry


@inner
def _rotate_four(L: Floats, i: int, start: int, cos: Floats, sin: Floats, spill: Floats) -> None:
    """Each rotation in a row waits for the one before, so four rows take little longer than one."""
    a, b, c, d = L[i, start:], L[i + 1, start:], L[i + 2, start:], L[i + 3, start:]
    s, t, u, v = spill[i], spill[i + 1], spill[i + 2], spill[i + 3]
    for j in range(len(cos)):
        a[j], s = _rotated(a[j], s, cos[j], sin[j])
        b[j], t = _rotated(b[j], t, cos[j], sin[j])
        c[j], u = _rotated(c[j], u, cos[j], sin[j])
        d[j], v = _rotated(d[j], v, cos[j], sin[j])
    spill[i], spill[i + 1], spill[i + 2], spill[i + 3] = s, t, u, v
