"""Newton's method without a factor, for when the active columns are many and cheap to read.

Each round fixes the signs, solves the Newton equations roughly by conjugate gradients, and sets to
0 whatever crosses it. Steps may be rough because only the KKT conditions end the loop, and those
are checked in double precision.
"""

import numpy as np

from lassoteach.core.arrays import Indices
from lassoteach.solvers.exact.data import GAUSSIAN, mean, variance
from lassoteach.solvers.exact.gradients.conjugate import TINY, newton_step
from lassoteach.solvers.exact.gradients.team import Team, collect, find_team, spread
from lassoteach.solvers.exact.native.compiled import compiled, inner
from lassoteach.solvers.exact.native.lanes import Lanes, double, largest
from lassoteach.solvers.exact.native.memory import load, store
from lassoteach.solvers.exact.native.records import Words
from lassoteach.solvers.exact.safeguard import may_harm

# These change only the speed. The figures come from timings.
ROUGH, FINE = 0.07, 0.01  # the share of the residual to leave: while signs change, and afterwards
SMOOTH = 1e-4  # the same for ridge, which has no signs to get wrong
SIGNS_SETTLE = 3e-3  # the violation, as a share of the penalty, below which they seldom do
DAMPING = 1e-4, 0.1  # least and most of its diagonal to add to a Hessian that may be singular
PATIENCE = 100  # rounds, after which a fit need be no closer than rounding allows
MOST_RETREATS = 10  # the last is all the way back
BOLDEST = 4.0  # step in a coefficient, beyond its own size
ROUND = 10  # products that the rest of a round costs


@compiled
def descend(teams: Words, number: int, slot: int) -> bool:
    """Move a team's beta towards the optimum, and say whether it got there within its `products`.

    The beta that it starts from goes in the given slot of the trail.
    """
    team, caution = find_team(teams, number), double(1)
    bound = _guess(team, slot)
    _correlate(team)
    for round_ in range(team.products):
        listed, tolerance = team.listed[: _measure(team)], load(team.tolerance, 0)
        if round_ > PATIENCE:
            tolerance = np.maximum(tolerance, _rounding(team, listed))
        worst, team.products = load(team.worst, 0), team.products - ROUND
        unsolved = 1 - (tolerance > worst)
        if not largest(unsolved) or team.products < 0:
            return not largest(unsolved)

        share = worst / (bound + tolerance)
        damping = caution * np.minimum(np.maximum(DAMPING[1] * share, DAMPING[0]), DAMPING[1])
        rough = (ROUGH if largest(share) > SIGNS_SETTLE else FINE) if largest(bound) else SMOOTH
        enough = np.maximum(0.5 * tolerance / np.maximum(worst, tolerance), 1 - unsolved)
        size = _pose(team, listed)
        newton_step(team, listed, damping, np.maximum(enough, rough))
        reach = _take(team, listed, size / team.typical_variance, unsolved)
        caution = np.minimum(np.maximum(caution / (2 * reach + 1 - unsolved), 1e-6), 1e6)
    return False


@inner
def _sign(x: Lanes) -> Lanes:
    return np.copysign(x != 0, x)


@inner
def _guess(team: Team, slot: int) -> Lanes:
    """Continue the trail, stopping at 0 where there is a kink. Returns the heaviest penalty."""
    p, heaviest = len(team.beta), double(0)
    for j in range(p):
        beta, guess = load(team.beta, j), double(0)
        store(team.trail, slot * p + j, beta)
        for i in range(len(team.shares)):
            guess += load(team.shares, i) * load(team.trail, i * p + j)
        kinked = load(team.penalty, j) > 0
        store(team.beta, j, guess * np.maximum(guess * _sign(beta) > 0, 1 - kinked))
        heaviest = np.maximum(heaviest, load(team.penalty, j) * load(team.per_sd, j))
    return heaviest * load(team.lam, 0)


@inner
def _correlate(team: Team) -> Lanes:
    """Set `ahead` to the correlation at beta. Returns the furthest that eta has moved."""
    data, residual, moved, count = team.data, team.residual, double(0), 0
    for j in range(len(team.beta)):
        team.used[count] = j
        store(team.ahead, count, load(team.beta, j))
        count += largest(abs(load(team.beta, j))) != 0
    spread(data, team.values, team.used[:count], team.ahead, residual)
    for i in range(len(residual)):
        eta, weights = load(residual, i) + data.offset[i], load(team.weights, i)
        mu = mean(data, eta)
        moved = np.maximum(moved, abs(eta - load(team.eta, i)) * (weights > 0))
        store(team.eta, i, eta)
        store(team.curvature, i, weights * variance(data, mu) * (1 / team.typical_variance))
        store(residual, i, weights * (data.y[i] - mu))
    collect(data, team.values, team.every, residual, team.ahead)
    return moved


@inner
def _measure(team: Team) -> int:
    """Find each fold's worst violation. List and count the columns that some fold may move."""
    lam, tolerance, level = load(team.lam, 0), load(team.tolerance, 0), load(team.ahead, 0)
    worst, count = double(0), 0
    for j in range(len(team.beta)):
        beta, bound = load(team.beta, j), lam * load(team.penalty, j)
        pull = load(team.ahead, j) - lam * load(team.ridge, j) * beta
        centred, nonzero = pull - load(team.centre, j) * level, beta != 0
        push = np.copysign(bound, beta + (1 - nonzero) * centred)
        miss = abs(centred - push) * load(team.per_sd, j)
        free = np.maximum(nonzero, (abs(centred) - bound) * load(team.per_sd, j) > tolerance)
        if j == 0:
            free = double(1)
        worst = np.maximum(worst, miss * free) + 0 * miss  # which keeps a NaN
        team.listed[count] = j
        store(team.start, count, beta)
        store(team.push, count, push)
        store(team.unmet, count, (pull - push) * free)
        store(team.free, count, free)
        count += largest(free) > 0
    store(team.worst, 0, worst)
    return count


@inner
def _rounding(team: Team, listed: Indices) -> Lanes:
    rounding = load(team.noise, 0)
    for j in listed:
        rounding += abs(load(team.beta, j)) * load(team.grain, j)
    return rounding


@inner
def _pose(team: Team, listed: Indices) -> Lanes:
    """Put the Newton equations in single precision. Returns what their right side is divided by."""
    size = double(1e-300)
    for k in range(len(listed)):
        size = np.maximum(size, abs(load(team.unmet, k)))
    per_size, lam, curved = 1 / size, load(team.lam, 0), team.data.family != GAUSSIAN
    for k, j in enumerate(listed):
        store(team.left, k, load(team.unmet, k) * per_size)
        # A column whose rows are all fitted near 0 or 1 has no curvature to hold its step back.
        brake = curved * abs(load(team.unmet, k)) / (BOLDEST + abs(load(team.start, k)))
        added = (lam * load(team.ridge, j) + brake) * (1 / team.typical_variance)
        store(team.added, k, np.minimum(added, 1 / TINY))
    return size


@inner
def _take(team: Team, listed: Indices, size: Lanes, unsolved: Lanes) -> Lanes:
    """Take the step, less far in any fold that it may harm. Returns the share taken."""
    lam, reach, length = load(team.lam, 0), unsolved, double(0)
    for retreats in range(MOST_RETREATS + 1):
        shift = double(0)
        for k, j in enumerate(listed):
            point = load(team.start, k) + load(team.step, k) * reach * size
            crossed = point * (-1 * _sign(load(team.push, k)) * point > 0)
            shift += crossed * load(team.centre, j)
            store(team.beta, j, point - crossed)
        store(team.beta, 0, load(team.beta, 0) + shift)  # so that the mean fit stays as planned
        moved = _correlate(team) * (team.data.family != GAUSSIAN)
        length = length if retreats else moved
        first = last = distance = double(0)
        for k, j in enumerate(listed):
            beta = load(team.beta, j)
            change, push = beta - load(team.start, k), load(team.push, k)
            first -= change * load(team.unmet, k)
            last -= change * (load(team.ahead, j) - push - lam * load(team.ridge, j) * beta)
            distance += abs(change)
        noise = load(team.noise, 0) * distance
        harmed = (distance > 0) * may_harm(first, last, length * reach, noise)
        if not largest(harmed):
            break
        reach *= 1 - harmed * (0.75 if retreats + 1 < MOST_RETREATS else 1.0)
    return reach
