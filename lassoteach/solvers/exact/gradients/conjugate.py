"""Solve (Z W Z' + diag(added)) step = left by conjugate gradients, for a team of folds at once.

This is all in single precision, as a step needs only a few digits.
"""

import numpy as np

from lassoteach.core.arrays import Indices
from lassoteach.solvers.exact.gradients.team import Team, collect, spread
from lassoteach.solvers.exact.native.compiled import inner
from lassoteach.solvers.exact.native.lanes import FOLDS, Lanes, largest, single, total
from lassoteach.solvers.exact.native.memory import load, store
from lassoteach.solvers.exact.native.records import SingleTable

TINY = 1e-30  # keeps a fold that has nothing left to solve from dividing 0 by 0
LEAST_DIAGONAL = 1e-15
FLATTEST = 1e-7  # single precision cannot tell a smaller curvature from 0
LEAST_ADDED = 1e-4  # of its diagonal, for a column that is solved apart; less would cancel


@inner
def newton_step(team: Team, listed: Indices, damping: Lanes, rough: Lanes) -> None:
    """Set `step`, so as to leave about `rough` of `left`. `damping` is a share of the diagonal.

    A column that is in one row absorbs any change there, which takes the row's weight away.
    Solving for such columns exactly, by Woodbury's identity, leaves a far easier system.
    """
    data, diagonal, curvature, lones, first = team.data, team.image, team.curvature, 0, len(listed)
    collect(data, team.squares, listed, curvature, diagonal)
    for k, j in enumerate(listed):
        free, lone = load(team.free, k), load(team.free, k) * load(team.lone, j)
        added = load(team.added, k) + single(damping * (load(team.penalty, j) > 0)) * load(
            diagonal, k
        )
        give = lone / np.maximum(added, LEAST_ADDED * load(diagonal, k) + LEAST_DIAGONAL)
        store(team.added, k, added)
        store(team.free, k, free - lone)
        store(team.give, k, give)
        store(team.own, k, give * load(team.left, k))
        store(team.step, k, 0)
        lones = k + 1 if largest(lone) else lones
        first = min(first, k) if largest(free - lone) else first
    if lones:
        spread(data, team.squares, listed[:lones], team.give, team.change)
        for i in range(len(curvature)):
            store(
                curvature, i, load(curvature, i) / (1 + load(curvature, i) * load(team.change, i))
            )
        _product(team, listed[:lones], team.own, listed, team.image)
        for k in range(len(listed)):
            store(team.left, k, load(team.left, k) - load(team.image, k))
        collect(data, team.squares, listed, curvature, diagonal)
    for k in range(first, len(listed)):
        whole = np.maximum(load(diagonal, k) + load(team.added, k), LEAST_DIAGONAL)
        store(team.inverse, k, load(team.free, k) / whole)
    _conjugate_gradients(team, listed, first, rough)
    if lones:
        for k in range(lones):
            store(team.step, k, load(team.step, k) + load(team.own, k))
        _product(team, listed, team.step, listed[:lones], team.image)
        for k in range(lones):
            store(team.step, k, load(team.step, k) - load(team.give, k) * load(team.image, k))


@inner
def _product(team: Team, some: Indices, x: SingleTable, others: Indices, out: SingleTable) -> Lanes:
    """out = Z[others] W Z[some].T x. Returns x' Z[some] W Z[some].T x."""
    change, curvature, bend = team.change, team.curvature, single(0)
    spread(team.data, team.singles, some, x, change)
    for i in range(len(change)):
        weighted = load(change, i) * load(curvature, i)
        bend += weighted * load(change, i)
        store(change, i, weighted)
    collect(team.data, team.singles, others, change, out)
    return bend


@inner
def _conjugate_gradients(team: Team, listed: Indices, first: int, rough: Lanes) -> None:
    """On the listed columns from `first` on, preconditioned by `inverse`."""
    columns, step, left, added = (
        listed[first:],
        team.step[first:],
        team.left[first:],
        team.added[first:],
    )
    inverse, direction, image = team.inverse[first:], team.direction, team.image
    norm, onward = single(TINY), single(0)
    for k in range(len(columns)):
        norm += load(left, k) * load(inverse, k) * load(left, k)
        store(direction, k, 0)
    goal = single(rough * rough) * norm + 2 * TINY
    while team.products > 0 and total(norm / goal) > FOLDS:
        team.products -= 1
        bend = single(TINY)
        for k in range(len(columns)):
            along = load(inverse, k) * load(left, k) + onward * load(direction, k)
            bend += load(added, k) * along * along
            store(direction, k, along)
        bend += _product(team, columns, direction, columns, image)
        length, before, norm = norm / np.maximum(bend, FLATTEST * norm), norm, single(TINY)
        for k in range(len(columns)):
            along = length * load(direction, k)
            rest = load(left, k) - length * load(image, k) - load(added, k) * along
            norm += rest * load(inverse, k) * rest
            store(step, k, load(step, k) + along)
            store(left, k, rest)
        onward = norm / before
