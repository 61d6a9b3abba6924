"""Solve one lambda for a fold, by Newton's method on the active columns.

Once the signs of the coefficients are known the penalty is linear, and the optimum solves

    correlation_j = lambda (penalty_j sign_j + ridge_j beta_j)

on the active columns. Each round steps towards that, adds the columns whose correlation
exceeds their bound, and drops those that reach zero on the way. Only the KKT conditions end
the loop, so an old Hessian costs rounds but never accuracy.
"""

import numpy as np

from lassoteach.core.arrays import Floats
from lassoteach.solvers.exact.data import GAUSSIAN
from lassoteach.solvers.exact.factors.active_set import step
from lassoteach.solvers.exact.factors.fit import Fit, Scratch, find_fit, find_scratch
from lassoteach.solvers.exact.factors.losses import correlate
from lassoteach.solvers.exact.factors.products import copy
from lassoteach.solvers.exact.factors.screening import correlate_the_rest, list_columns, screen
from lassoteach.solvers.exact.factors.secants import remember
from lassoteach.solvers.exact.native.compiled import compiled, inner
from lassoteach.solvers.exact.native.records import Words
from lassoteach.solvers.exact.safeguard import may_harm

HOPELESS = 5e10  # times y's own rounding; once the fit's is this large, it is running away
MOST_ROUNDS, MOST_STALLS = 5000, 4

# These change only the speed. The figures come from timings.
FRESH = 0.02  # the share of the residual that a step leaves when its factor is fresh
REBUILD = 0.2  # what a multiplication costs in a new factor, over its cost in a round
FURTHEST = 1.5  # times the last fall in lambda: how far correlations are extrapolated


@compiled
def solve(fits: Words, scratches: Words, residuals: Floats, together: int) -> None:
    """Move some folds to their optima. Up to three go `together`, to share each read of Z.

    A fold that has no optimum is left with a `worst` of NaN.
    """
    scratch, busy = find_scratch(scratches, 0), True
    for f in range(len(fits)):
        _set_out(find_fit(fits, f))
    while busy:
        for lead in range(0, len(fits), together):
            _iterate(fits[lead : lead + together], scratch)
        correlate_the_rest(fits, scratch, residuals)
        busy = False
        for f in range(len(fits)):
            fit = find_fit(fits, f)
            if screen(fit, fit.bar) and not (fit.cramped or np.isnan(fit.worst)):
                copy(fit.correlation, fit.ahead, len(fit.ahead))
                fit.busy, fit.retreating, fit.stalls, busy = True, False, 0, True


@inner
def _iterate(team: Words, scratch: Scratch) -> None:
    """Take steps until each of a few folds is at its optimum among the columns screened in."""
    for f in range(len(team)):
        fit, width = find_fit(team, f), 0
        near, screened = fit.near, fit.screened
        for j in range(len(screened) * fit.busy):
            near[width] = j
            width += screened[j]
        fit.width = width
    near = scratch.places[: list_columns(team, True, scratch)]
    while True:
        busy = 0
        for f in range(len(team)):
            fit = find_fit(team, f)
            if fit.busy and not fit.retreating:
                step(fit, scratch)
            scratch.busy[busy] = f
            busy += fit.busy
        if not busy:
            return
        correlate(team, scratch.busy[:busy], scratch, near)
        for f in scratch.busy[:busy]:
            _judge(find_fit(team, f), scratch)


@inner
def _set_out(fit: Fit) -> None:
    """Screen the columns, and guess which will enter from how they have been moving."""
    screened, active = fit.screened, fit.active
    for j in range(len(screened)):
        screened[j] = active[j]
    screen(fit, fit.close)
    fit.busy, fit.cramped, fit.best, fit.left = True, False, np.inf, np.inf
    fit.rounds = fit.stalls = fit.secants = 0
    fit.retreating = fit.fall == 0  # then nothing is known of `point`, so look before stepping
    if fit.fall > 0:
        now, earlier, ahead = fit.correlation, fit.earlier, fit.ahead
        onward = fit.fall / fit.earlier_fall
        for j in range(len(now)):
            ahead[j] = (now[j] + onward * (now[j] - earlier[j])) if onward < FURTHEST else 0
            earlier[j] = now[j]
        ahead[0], fit.earlier_fall = 0, fit.fall


@inner
def _judge(fit: Fit, scratch: Scratch) -> None:
    """Move beta to `point`, unless the step must be shortened, and see if that is the optimum."""
    fit.rounds += 1
    left, fit.worst = _violations(fit)
    if fit.worst >= fit.best / 2:  # no progress, and perhaps rounding allows none
        rounding = fit.noise
        for j in fit.near[: fit.width]:
            rounding += abs(fit.beta[j]) * fit.grain[j]
        fit.stalls += fit.best <= fit.worst <= rounding
        if rounding > HOPELESS * fit.noise or fit.rounds > MOST_ROUNDS:
            fit.worst, fit.busy = np.nan, False
            return
    fit.busy = fit.worst > fit.tolerance and fit.stalls < MOST_STALLS
    if fit.busy and _retreated(fit):
        return
    if not fit.stale and fit.left < np.inf:
        if not fit.is_quadratic:
            remember(fit, scratch)
        fit.stale = _factor_is_due(fit, left)
    for j in fit.near[: fit.width]:
        fit.beta[j], fit.correlation[j] = fit.point[j], fit.ahead[j]
    fit.best, fit.busy = min(fit.best, fit.worst), fit.busy and not fit.cramped


@inner
def _factor_is_due(fit: Fit, left: float) -> bool:
    """Whether slow rounds have by now cost as much as a fresh factor would."""
    if fit.rounds > 1 and left > fit.tolerance:
        fit.debt += min(max(1 - np.log(left / fit.left) / np.log(FRESH), 0.0), 1.0)
    m, n = fit.size, len(fit.eta)
    return fit.debt * (m + fit.width + 50) * (n + m) > REBUILD * m * m * (n + m / 3)


@inner
def _violations(fit: Fit) -> tuple[float, float]:
    """The worst miss of a KKT condition at `point`, among active columns and among all."""
    ahead, point, sign, active, lam = fit.ahead, fit.point, fit.sign, fit.active, fit.lam
    centre, per_sd, penalty, ridge = fit.centre, fit.per_sd, fit.penalty, fit.ridge
    left = worst = total = 0.0
    for j in fit.near[: fit.width]:
        pull = ahead[j] - centre[j] * ahead[0] - lam * (penalty[j] * sign[j] + ridge[j] * point[j])
        miss = (abs(pull) - lam * penalty[j] * (1 - active[j])) * per_sd[j]
        left, worst, total = max(left, miss * active[j]), max(worst, miss), total + miss
    return (left, worst) if np.isfinite(total) else (np.inf, np.inf)


@inner
def _retreated(fit: Fit) -> bool:
    """Shorten the step if it may have raised the objective, and say whether it did."""
    beta, point, lam = fit.beta, fit.point, fit.lam
    first = last = size = 0.0
    for j in fit.near[: fit.width]:
        change = point[j] - beta[j]
        push = lam * np.copysign(fit.penalty[j], point[j] + beta[j])
        first -= change * (fit.correlation[j] - push - lam * fit.ridge[j] * beta[j])
        last -= change * (fit.ahead[j] - push - lam * fit.ridge[j] * point[j])
        size += abs(change)
    if not fit.retreating:
        fit.length = fit.moved * (fit.data.family != GAUSSIAN)
    fit.retreating = size > 0 and may_harm(first, last, fit.length, fit.noise * size) > 0
    if fit.retreating:
        share = first / (first - last)
        share = min(share, 0.5) if share > 0.1 else 0.1
        fit.length, fit.stale = share * fit.length, True
        for j in fit.near[1 : fit.width]:
            point[j] = beta[j] + share * (point[j] - beta[j])
            fit.active[j], fit.sign[j] = point[j] != 0, np.sign(point[j]) * (fit.penalty[j] > 0)
        point[0] = beta[0] + share * (point[0] - beta[0])
    return fit.retreating
