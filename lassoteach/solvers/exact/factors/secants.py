"""Correct steps taken with an old Hessian by what the last few steps revealed (L-BFGS)."""

from lassoteach.core.arrays import Floats
from lassoteach.solvers.exact.factors.cholesky import backward, forward
from lassoteach.solvers.exact.factors.fit import KEPT, Fit, Scratch
from lassoteach.solvers.exact.factors.products import add_multiple, copy, dot
from lassoteach.solvers.exact.native.compiled import inner


@inner
def corrected_step(fit: Fit, scratch: Scratch) -> None:
    """Replace the residual, in the first row of `scratch.numbers`, by H^-1 times it."""
    x, shares, m = scratch.numbers[0], scratch.numbers[1], fit.size
    oldest = max(fit.secants - KEPT, 0)
    for age in range(fit.secants - 1, oldest - 1, -1):
        step, fall = fit.steps[age % KEPT], fit.falls[age % KEPT]
        shares[age % KEPT] = _share(step, fall, dot(step, x, m), m)
        add_multiple(x, -shares[age % KEPT], fall, m)
    forward(fit, scratch, scratch.numbers[:1])
    backward(fit, x)
    add_multiple(x, fit.stretch - 1, x, m)
    for age in range(oldest, fit.secants):
        step, fall = fit.steps[age % KEPT], fit.falls[age % KEPT]
        add_multiple(x, shares[age % KEPT] - _share(step, fall, dot(fall, x, m), m), step, m)


@inner
def _share(step: Floats, fall: Floats, amount: float, m: int) -> float:
    curvature = dot(step, fall, m)
    return amount / curvature if curvature > 0 else 0.0


@inner
def remember(fit: Fit, scratch: Scratch) -> None:
    """Keep the step from beta to `point`."""
    step, fall, m = fit.steps[fit.secants % KEPT], fit.falls[fit.secants % KEPT], fit.size
    for k in range(m):
        j = fit.slots[k]
        step[k] = fit.point[j] - fit.beta[j]
        fall[k] = fit.correlation[j] - fit.ahead[j] + fit.lam * fit.ridge[j] * step[k]
    fit.secants += 1
    if fit.rounds == 1 and dot(step, fall, m) > 0:
        scaled = scratch.numbers[0]
        copy(fall, scaled, m)
        forward(fit, scratch, scratch.numbers[:1])
        fit.stretch = dot(step, fall, m) / dot(scaled, scaled, m)
