"""Take a Newton step, adding the columns that should enter and dropping those that reach zero.

The step is L'^-1 L^-1 residual. Its first half, `scratch.half`, follows each change to the factor.
"""

import numpy as np

from lassoteach.core.arrays import Floats, Indices
from lassoteach.core.leverage import DEPENDENT
from lassoteach.solvers.exact.factors.cholesky import backward, drop, forward
from lassoteach.solvers.exact.factors.fit import BLOCK, Fit, Scratch
from lassoteach.solvers.exact.factors.losses import hessian_rows, update_curvature
from lassoteach.solvers.exact.factors.products import copy, dot
from lassoteach.solvers.exact.factors.secants import corrected_step
from lassoteach.solvers.exact.native.compiled import inner

SMALLEST_PIVOT = 1e-14  # what a dependent column gets in place of 0, at the edge of rounding
HEAD_START = 1e-6  # that a column has over the next, so that rounding never decides between twins


@inner
def step(fit: Fit, scratch: Scratch) -> None:
    """Set `point` to the end of the step from beta. `ahead` decides which columns enter."""
    waiting, count, fit.swapping = scratch.more_places, 0, False
    if fit.stale:
        update_curvature(fit)
        fit.size, fit.secants, fit.debt, fit.stretch, fit.stale = 0, 0, 0, 1, False
        count = _list_active(fit, scratch.numbers[0], waiting)
    most, room = 6 + (fit.size + count) // 4, len(fit.L) - fit.size - count
    violators = _list_violators(fit, scratch.numbers[0], most, waiting[count:])
    fit.cramped, count = violators > room, count + min(violators, room)
    if count or not fit.secants:
        _solve_half(fit, scratch)
    for first in range(0, count, BLOCK):
        _add(fit, scratch, waiting[first : min(first + BLOCK, count)])
    _walk(fit, scratch)


@inner
def _pull(fit: Fit, j: int) -> float:
    return fit.ahead[j] - fit.centre[j] * fit.ahead[0]


@inner
def _residual(fit: Fit, j: int, sign: float) -> float:
    return fit.correlation[j] - fit.lam * (fit.penalty[j] * sign + fit.ridge[j] * fit.beta[j])


@inner
def _solve_half(fit: Fit, scratch: Scratch) -> None:
    for k, j in enumerate(fit.slots[: fit.size]):
        scratch.half[0, k] = _residual(fit, j, fit.sign[j])
    forward(fit, scratch, scratch.half)


@inner
def _list_active(fit: Fit, sizes: Floats, out: Indices) -> int:
    """List and count them. The likeliest to reach zero go last, where they are quickest to drop."""
    count = 0
    for j in fit.near[: fit.width]:
        out[count], sizes[count] = j, abs(fit.beta[j]) / fit.per_sd[j] if fit.sign[j] else np.inf
        count += fit.active[j]
    return _largest_first(out, sizes, count, count)


@inner
def _list_violators(fit: Fit, misses: Floats, most: int, out: Indices) -> int:
    """List and count some of the columns that should enter, the worst first."""
    count = 0
    for j in fit.near[: fit.width]:
        out[count] = j
        misses[count] = (abs(_pull(fit, j)) - fit.lam * fit.penalty[j]) * fit.per_sd[j]
        count += (misses[count] > fit.tolerance) & ~fit.active[j]
    return _largest_first(out, misses, count, min(count, most))


@inner
def _largest_first(columns: Indices, sizes: Floats, count: int, wanted: int) -> int:
    for k in range(wanted):
        top, size = k, sizes[k]
        for i in range(k + 1, count):
            if sizes[i] > size * (1 + HEAD_START * (1 if columns[i] > columns[top] else -1)):
                top, size = i, sizes[i]
        columns[k], columns[top], sizes[top] = columns[top], columns[k], sizes[k]
    return wanted


@inner
def _add(fit: Fit, scratch: Scratch, new: Indices) -> None:
    """Extend the factor by some columns, refusing those that the active ones can stand in for.

    A dependent column that is cheaper than its stand-ins gets a tiny pivot. The next step then
    runs along the dependence, which leaves the fit unchanged, until another column is dropped.
    """
    L, half, before, stop = fit.L, scratch.half[0], fit.size, fit.size + len(new)
    for v in range(len(new)):
        fit.slots[before + v] = new[v]
    hessian_rows(fit, scratch, fit.slots[:stop], L[before:stop])
    forward(fit, scratch, L[before:stop])
    for v in range(len(new)):
        j, row, m = new[v], L[before + v], fit.size
        whole = row[before + v] + fit.lam * fit.ridge[j]
        for k in range(before, m):  # `new` now says where each accepted column's entry is
            row[k] = (row[new[k - before]] - dot(L[k], row, k)) / L[k, k]
        sign = fit.sign[j] if fit.active[j] else np.sign(_pull(fit, j))
        # Its curvature and its residual, less the parts that the active columns explain.
        own, gain = whole - dot(row, row, m), _residual(fit, j, sign) - dot(row, half, m)
        if not fit.active[j] and (own <= DEPENDENT * whole or m >= fit.limit):
            if fit.swapping or sign * gain * fit.per_sd[j] <= fit.tolerance / 2:
                continue
            fit.swapping = True
        fit.active[j], fit.sign[j] = True, sign * (fit.penalty[j] > 0)
        copy(row, L[m], m)
        L[m, m] = np.sqrt(max(abs(own), SMALLEST_PIVOT * whole))
        half[m], fit.slots[m], new[m - before] = gain / L[m, m], j, before + v
        fit.size, fit.secants = m + 1, 0


@inner
def _walk(fit: Fit, scratch: Scratch) -> None:
    """Follow the Newton step, dropping each column that reaches zero and aiming anew."""
    point, sign, slots, step, left = fit.point, fit.sign, fit.slots, scratch.numbers[0], 0.0
    for k, j in enumerate(slots[: fit.size]):
        step[k] = _residual(fit, j, sign[j])
        left = max(left, abs(step[k] - fit.centre[j] * fit.correlation[0]) * fit.per_sd[j])
    fit.left, to_go = left, 1.0
    while to_go > 0:
        if fit.secants:
            corrected_step(fit, scratch)
        else:
            for k in range(fit.size):
                step[k] = to_go * fit.stretch * scratch.half[0, k]
            backward(fit, scratch, step)
        reached, slot = 1.0, -1
        for k, j in enumerate(slots[: fit.size]):
            if (point[j] + reached * step[k]) * sign[j] < 0:
                reached, slot = max(-point[j] / step[k], 0.0), k
        for k, j in enumerate(slots[: fit.size]):
            point[j] += reached * step[k]
        to_go *= 1 - reached
        if slot >= 0:
            point[slots[slot]], sign[slots[slot]], fit.active[slots[slot]] = 0, 0, False
            drop(fit, scratch, slot)
            if fit.secants:
                fit.secants = 0
                _solve_half(fit, scratch)
