"""Take a Newton step, adding the columns that should enter and dropping those that reach zero.

The step is L'^-1 L^-1 residual. Its first half, in `scratch.block`, follows each change to L.
"""

import numpy as np

from lassoteach.core.arrays import Floats, Indices
from lassoteach.core.leverage import DEPENDENT
from lassoteach.solvers.exact.factors.cholesky import backward, drop, forward
from lassoteach.solvers.exact.factors.fit import BLOCK, Fit, Scratch
from lassoteach.solvers.exact.factors.losses import hessian_rows, update_curvature
from lassoteach.solvers.exact.factors.products import add_multiple, copy, dot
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
        _put_residual(fit, scratch.block[0])
        _add(fit, scratch, waiting[: min(BLOCK - 1, count)], 0)
    for first in range(BLOCK - 1, count, BLOCK):
        _add(fit, scratch, waiting[first : min(first + BLOCK, count)], 1)
    _walk(fit, scratch)


@inner
def _pull(fit: Fit, j: int) -> float:
    return fit.ahead[j] - fit.centre[j] * fit.ahead[0]


@inner
def _residual(fit: Fit, j: int, sign: float) -> float:
    return fit.correlation[j] - fit.lam * (fit.penalty[j] * sign + fit.ridge[j] * fit.beta[j])


@inner
def _put_residual(fit: Fit, out: Floats) -> None:
    for k, j in enumerate(fit.slots[: fit.size]):
        out[k] = _residual(fit, j, fit.sign[j])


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
def _add(fit: Fit, scratch: Scratch, new: Indices, solved: int) -> None:
    """Extend the factor by some columns, refusing those that the active ones can stand in for.

    A dependent column that is cheaper than its stand-ins gets a tiny pivot. The next step then
    runs along the dependence, which leaves the fit unchanged, until another column is dropped.
    Unless it is already `solved`, the first half of the step shares the columns' pass over L.
    """
    L, rows, block, before = fit.L, fit.rows, scratch.block[: 1 + len(new)], fit.size
    for v in range(len(new)):
        fit.slots[before + v] = new[v]
    if len(new):
        hessian_rows(fit, scratch, fit.slots[: before + len(new)], block[1:])
    forward(fit, scratch, block[solved:])
    for v in range(len(new)):
        j, half, row, m = new[v], block[0], block[1 + v], fit.size
        whole = row[before + v] + fit.lam * fit.ridge[j]
        for k in range(before, m):  # `new` now says where each accepted column's entry is
            row[k] = (row[new[k - before]] - dot(L[rows[k]], row, k)) / L[rows[k], k]
        sign = fit.sign[j] if fit.active[j] else np.sign(_pull(fit, j))
        # Its curvature and its residual, less the parts that the active columns explain.
        own, gain = whole - dot(row, row, m), _residual(fit, j, sign) - dot(row, half, m)
        if not fit.active[j] and (own <= DEPENDENT * whole or m >= fit.limit):
            if fit.swapping or sign * gain * fit.per_sd[j] <= fit.tolerance / 2:
                continue
            fit.swapping = True
        fit.active[j], fit.sign[j] = True, sign * (fit.penalty[j] > 0)
        row[m] = np.sqrt(max(abs(own), SMALLEST_PIVOT * whole))
        copy(row, L[rows[m]], m + 1)
        half[m], fit.slots[m], new[m - before] = gain / row[m], j, before + v
        fit.size, fit.secants = m + 1, 0


@inner
def _walk(fit: Fit, scratch: Scratch) -> None:
    """Follow the Newton step, dropping the columns that reach zero and aiming anew."""
    step, slots, left = scratch.numbers[0], fit.slots, 0.0
    _put_residual(fit, step)
    for k, j in enumerate(slots[: fit.size]):
        left = max(left, abs(step[k] - fit.centre[j] * fit.correlation[0]) * fit.per_sd[j])
    fit.left = left
    if fit.secants:
        corrected_step(fit, scratch)
        if _first_zero(fit, step, 1.0)[1] < 0:
            return _advance(fit, step, 1.0)
        fit.secants = 0  # they know nothing of a smaller active set
        _put_residual(fit, scratch.block[0])
        forward(fit, scratch, scratch.block[:1])
    while True:
        for k in range(fit.size):
            step[k] = fit.stretch * scratch.block[0, k]
        backward(fit, step)
        if not _slide(fit, scratch, step):
            return
        for slot in range(fit.size - 1, -1, -1):
            if not fit.active[slots[slot]]:
                drop(fit, scratch, slot)


@inner
def _slide(fit: Fit, scratch: Scratch, step: Floats) -> int:
    """Go along the step while the objective falls. Count the columns that stop at zero on the way.

    Up to a constant the objective is |half|^2 / 2, and a move takes L' times itself off `half`.
    """
    half, heading, m = scratch.block[0], scratch.numbers[1], fit.size
    copy(half, heading, m)  # L' step
    share, stopped = 1.0, 0
    while True:
        share, slot = _first_zero(fit, step, share)
        _advance(fit, step, share)
        add_multiple(half, -share, heading, m)
        if slot < 0:
            return stopped
        j, stopped = fit.slots[slot], stopped + 1
        add_multiple(heading, -step[slot] / fit.stretch, fit.L[fit.rows[slot]], slot + 1)
        step[slot], fit.point[j], fit.sign[j], fit.active[j] = 0, 0, 0, False
        slope = dot(half, heading, m)
        share = min(slope / dot(heading, heading, m), 1.0) if slope > 0 else 0.0


@inner
def _first_zero(fit: Fit, step: Floats, share: float) -> tuple[float, int]:
    """Where in this share of the step a column first reaches zero, and its slot (-1 if none)."""
    point, sign, slot = fit.point, fit.sign, -1
    for k, j in enumerate(fit.slots[: fit.size]):
        if (point[j] + share * step[k]) * sign[j] < 0:
            share, slot = max(-point[j] / step[k], 0.0), k
    return share, slot


@inner
def _advance(fit: Fit, step: Floats, share: float) -> None:
    point = fit.point
    for k, j in enumerate(fit.slots[: fit.size]):
        point[j] += share * step[k]
