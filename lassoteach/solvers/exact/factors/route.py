"""Hold each fold's arrays, give its factor room, and deal the folds among threads."""

from math import ceil

import numpy as np

from lassoteach.core.arrays import Floats
from lassoteach.solvers.exact.batch import Batch
from lassoteach.solvers.exact.data import compiled_data
from lassoteach.solvers.exact.factors.fit import AT_ONCE, BLOCK, KEPT, Fit, Scratch
from lassoteach.solvers.exact.factors.newton import solve
from lassoteach.solvers.exact.native.lanes import FOLDS
from lassoteach.solvers.exact.native.records import Records
from lassoteach.solvers.threads import Pace, share


class Factors:
    """Arrays have a row per fold, and compiled code writes to them."""

    def __init__(self, batch: Batch, beta: Floats, pace: Pace) -> None:
        """Start from `beta`, which need not be an optimum."""
        self.batch, shared, (k, p), self.pace = batch, batch.shared, beta.shape, pace
        data = compiled_data(batch, shared.Z if shared.is_sparse else shared.padded)
        self.fits = fits = Records(Fit, k, data=data, stale=True)
        for name in "weights", "centre", "per_sd", "price", "penalty", "ridge", "noise", "grain":
            fits[name] = getattr(batch, name)
        has_ridge, rows = batch.ridge.any(), np.count_nonzero(batch.weights, axis=1)
        fits["limit"] = p if has_ridge else np.minimum(rows, p)
        fits["is_quadratic"] = shared.problem.family.is_least_squares and not has_ridge

        active, sign = (beta != 0) | (np.arange(p) == 0), np.sign(beta) * (batch.penalty > 0)
        fits.update(beta=beta.copy(), point=beta.copy(), active=active, sign=sign)
        fits.blank("correlation earlier ahead screened", p)
        fits.blank("near slots", p + BLOCK)
        fits.blank("eta residual curvature", 0 if shared.use_gram else len(shared.y))
        fits.blank("L steps falls", 0, 0)
        fits.blank("rows", 0)
        if shared.use_gram:
            fits.blank("gram", p, p)
            share(lambda f: batch.write_gram(f, fits["gram"][f]), range(k), shared.Z.size * p)
            fits["zy"] = (batch.weights * shared.y) @ shared.Z.T
            self.yy = batch.weights @ shared.y**2
        self.beta, self.correlation, self.worst = fits["beta"], fits["correlation"], fits["worst"]

        self.together = 1 if shared.use_gram or shared.is_sparse else min(3, ceil(k / 2))
        self.scratch = scratch = Records(Scratch, ceil(k / self.together))
        scratch.blank("places more_places busy marks", p + BLOCK)
        scratch.blank("numbers", 6, p + BLOCK)
        run = 0 if shared.use_gram else data["run"][0] + 8
        scratch.blank("rows", 1 if shared.is_sparse else BLOCK, run)
        scratch.blank("sides", run * shared.is_sparse, FOLDS)
        scratch.blank("sums", max(k, BLOCK) + 2, AT_ONCE + 8)
        self._make_room(active.sum(axis=1).max())

    def move(
        self, lam: Floats, fall: Floats, tolerance: Floats, close: Floats, bar: Floats
    ) -> bool:
        """Go to the optimum, and say whether there is one. `Fit` explains the arguments."""
        fits, k, together = self.fits, len(lam), self.together
        fits.update(lam=lam, fall=fall, tolerance=tolerance, close=close, bar=bar)
        size = together * ceil(k / together / self.pace.pieces())

        def task(first: int) -> None:
            some, scratch = slice(first, first + size), self.scratch.words[first // size :]
            solve(fits.words[some], scratch, fits["residual"][some], together)

        self.pace.share(task, range(0, k, size))
        if np.isnan(self.worst.sum()):
            return False
        cramped = fits["cramped"].any()
        self._make_room(fits["L"].shape[1] if cramped else self.most_active())
        return not cramped or self.move(lam, 0 * fall, tolerance, close, bar)

    def most_active(self) -> int:
        return int(self.fits["size"].max())

    def _make_room(self, size: int) -> None:
        """Let each factor hold this many columns, and those that may enter next."""
        fits, before = self.fits, self.fits["L"].shape[1]
        if before >= size + min(size // 8, 100) + BLOCK:
            return
        room = max(min(size + min(size // 2, 300) + 64, fits["limit"].max() + BLOCK), size + BLOCK)
        room = 8 * (ceil(room / 8) | 1)  # a power of two would crowd the cache
        if room <= before:
            return
        for name, rows in ("L", room), ("steps", KEPT), ("falls", KEPT):
            old = fits[name]
            fits.blank(name, rows, room)
            fits[name][:, : old.shape[1], :before] = old
        spare = np.tile(np.arange(before, room), (len(self.beta), 1))
        fits["rows"] = np.hstack([fits["rows"], spare])
        self.scratch.blank("block", 1 + BLOCK, room)

    def deviance(self, leaders: int) -> Floats:
        """The mean deviance of the first few folds."""
        if not self.batch.shared.use_gram:
            return self.batch.deviance(self.fits["eta"][:leaders])
        # |y - Z'b|^2 = y'y - b'(Zy + Z(y - Z'b))
        sums = self.fits["zy"][:leaders] + self.correlation[:leaders]
        return np.maximum(self.yy[:leaders] - np.vecdot(self.beta[:leaders], sums), 0)
