"""Take a Newton step, adding the columns that should enter and dropping those that reach zero."""

import numpy as np

from lassoteach.core.arrays import Floats, Indices
from lassoteach.core.leverage import DEPENDENT
from lassoteach.solvers.exact.factors.cholesky import backward, drop, forward
from lassoteach.solvers.exact.factors.fit import BLOCK, Fit, Scratch
from lassoteach.solvers.exact.factors.losses import hessian_rows, update_curvature
from lassoteach.solvers.exact.factors.products import copy, dot
from lassoteach.solvers.exact.factors.secants import newton_step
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
        for j in fit.near[: fit.width]:
            waiting[count] = j
            count += fit.active[j]
    most, room = 6 + (fit.size + count) // 4, len(fit.L) - fit.size - count
    violators = _list_violators(fit, scratch, most, waiting[count:])
    fit.cramped, count = violators > room, count + min(violators, room)
    for first in range(0, count, BLOCK):
        _add(fit, scratch, waiting[first : min(first + BLOCK, count)])
    _walk(fit, scratch)


@inner
def _pull(fit: Fit, j: int) -> float:
    return fit.ahead[j] - fit.centre[j] * fit.ahead[0]


@inner
def _residual(fit: Fit, j: int) -> float:
    push = fit.penalty[j] * fit.sign[j] + fit.ridge[j] * fit.beta[j]
    return fit.correlation[j] - fit.lam * push


@inner
def _list_violators(fit: Fit, scratch: Scratch, most: int, out: Indices) -> int:
    """List some of the columns that should enter, the worst first, and count them."""
    misses, count = scratch.numbers[0], 0
    for j in fit.near[: fit.width]:
        out[count] = j
        misses[count] = (abs(_pull(fit, j)) - fit.lam * fit.penalty[j]) * fit.per_sd[j]
        count += (misses[count] > fit.tolerance) & ~fit.active[j]
    for k in range(min(count, most)):
        worst = k
        for i in range(k + 1, count):
            if misses[i] > misses[worst] * (1 + HEAD_START * np.sign(out[i] - out[worst])):
                worst = i
        out[k], out[worst], misses[worst] = out[worst], out[k], misses[k]
    return min(count, most)


@inner
def _add(fit: Fit, scratch: Scratch, new: Indices) -> None:
    """Extend the factor by some columns, refusing those that the active ones can stand in for.

    A dependent column that is cheaper than its stand-ins gets a tiny pivot. The next step then
    runs along the dependence, which leaves the fit unchanged, until another column is dropped.
    """
    L, before, stop = fit.L, fit.size, fit.size + len(new)
    for v in range(len(new)):
        fit.slots[before + v] = new[v]
    hessian_rows(fit, scratch, fit.slots[:stop], L[before:stop])
    forward(fit, scratch, L[before:stop])
    for v in range(len(new)):
        j, row, m = new[v], L[before + v], fit.size
        whole = row[before + v] + fit.lam * fit.ridge[j]
        for k in range(before, m):  # `new` now says where each accepted column's entry is
            row[k] = (row[new[k - before]] - dot(L[k], row, k)) / L[k, k]
        own = whole - dot(row, row, m)
        if not fit.active[j]:
            sign = np.sign(_pull(fit, j))
            if own <= DEPENDENT * whole or m >= fit.limit:
                if fit.swapping or not _is_cheaper(fit, scratch, j, sign, row):
                    continue
                fit.swapping = True
            fit.active[j], fit.sign[j] = True, sign * (fit.penalty[j] > 0)
        copy(row, L[m], m)
        L[m, m] = np.sqrt(max(abs(own), SMALLEST_PIVOT * whole))
        fit.slots[m], new[m - before], fit.size, fit.secants = j, before + v, m + 1, 0


@inner
def _is_cheaper(fit: Fit, scratch: Scratch, j: int, sign: float, row: Floats) -> bool:
    """Whether the objective falls as column j takes over from the active ones that add up to it."""
    stand_ins = scratch.numbers[0]
    copy(row, stand_ins, fit.size)
    backward(fit, scratch, stand_ins)
    gain = sign * fit.correlation[j] - fit.lam * fit.penalty[j]
    for k in range(fit.size):
        gain -= sign * stand_ins[k] * _residual(fit, fit.slots[k])
    return gain * fit.per_sd[j] > fit.tolerance / 2


@inner
def _walk(fit: Fit, scratch: Scratch) -> None:
    """Follow the Newton step, dropping each column that reaches zero and aiming anew."""
    point, sign, slots, step, to_go = fit.point, fit.sign, fit.slots, scratch.numbers[0], 1.0
    left, level = 0.0, fit.correlation[0]
    while to_go > 0:
        for k in range(fit.size):
            step[k] = to_go * _residual(fit, slots[k])
            centred = step[k] - to_go * fit.centre[slots[k]] * level
            left = max(left, abs(centred) * fit.per_sd[slots[k]])
        newton_step(fit, scratch)
        reached, slot = 1.0, -1
        for k in range(fit.size):
            if (point[slots[k]] + reached * step[k]) * sign[slots[k]] < 0:
                reached, slot = max(-point[slots[k]] / step[k], 0.0), k
        for k in range(fit.size):
            point[slots[k]] += reached * step[k]
        to_go *= 1 - reached
        if slot >= 0:
            point[slots[slot]], sign[slots[slot]], fit.active[slots[slot]] = 0, 0, False
            drop(fit, scratch, slot)
            fit.secants = 0
    fit.left = left
