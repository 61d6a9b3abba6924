"""The exact solver: follow a batch of folds down their grids, from one optimum to the next."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from lassoteach.core.arrays import Floats
from lassoteach.core.solution import Solution
from lassoteach.solvers.exact.batch import Batch
from lassoteach.solvers.exact.routes import Routes

CERTIFIED = 6e-7  # of lambda; with a larger violation, or more rounding, a fit is checked apart
RIDGE_FORCE = 0.1  # ridge pulls with lambda times a coefficient, which is taken to be this large
DISTINCT = 1e4  # a correlation within this many rounding errors of 0 starts no path


class ExactSolver:
    """On creation, fits what is unpenalised and so finds where each fold's path begins."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.folds, self.rows = batch, batch.folds, batch.rows
        self.sd, self.routes = batch.sd[:, 1:] * batch.shared.scale, Routes(batch)
        self.null_deviance = self.routes.null_deviance
        self.columns, self.unused = np.arange(1), np.arange(batch.sd.shape[1]) > 0
        self.betas, self.deviances = list[Floats](), list[Floats]()
        self.checks: list[tuple[Floats, Floats]] = []  # each step's worst miss, and its unit

        # A column enters once l1_ratio lambda falls below |correlation| / price.
        correlation = np.abs(self.routes.first_correlation)
        correlation[correlation * batch.per_sd <= DISTINCT * batch.noise[:, None]] = 0
        self.lasso_max = (correlation / np.where(batch.price > 0, batch.price, np.inf)).max(axis=1)

    def follow(self, grids: Floats, leaders: int) -> Iterator[Floats]:
        """Solve each step of `grids`, (folds, steps), and yield the first folds' mean deviances.

        Called again with longer grids, it goes on from where it stopped.
        """
        yield from (done := self.deviances.copy())
        batch, penalty = self.batch, self.batch.shared.problem.penalty
        lambdas = np.minimum(grids.T, penalty.ends(self.lasso_max)[0])
        # Violations are measured per standard deviation, against the lightest penalty.
        lightest = np.min(batch.price * batch.per_sd, 1, where=batch.price > 0, initial=1e200)
        units = lightest * np.minimum(max(penalty.l1_ratio, RIDGE_FORCE) * lambdas, self.lasso_max)
        steps = zip([lambdas[0], *lambdas], lambdas, units, strict=False)
        for before, lam, unit in islice(steps, len(done), None):
            solved = self.routes.move(lam, before - lam, unit)
            self._keep(solved.beta)
            self.checks.append((solved.worst.copy(), unit))
            self.deviances.append(solved.deviance(leaders))
            yield self.deviances[-1]

    def _keep(self, beta: Floats) -> None:
        """Store the coefficients of `columns`: those ever used, in the order of first use."""
        if len(new := (beta.any(axis=0) & self.unused).nonzero()[0]):
            self.columns, self.unused[new] = np.concatenate([self.columns, new]), False
        self.betas.append(beta.take(self.columns, axis=1))

    def solutions(self, grids: list[Floats]) -> Iterator[Solution]:
        """Each fold's path so far, cut to the length of its grid. This also sets `certified`."""
        batch, stacked = self.batch, np.zeros((len(grids), len(self.betas), len(self.columns)))
        for step, beta in enumerate(self.betas):
            stacked[:, step, : beta.shape[1]] = beta
        worst, units = np.transpose(self.checks, (1, 2, 0))
        allowed = np.maximum(CERTIFIED * units, 3 * batch.noise[:, None])
        self.certified: list[bool] = []
        for f, (lambdas, betas) in enumerate(zip(grids, stacked, strict=True)):
            rounding = batch.noise[f] + np.abs(betas) @ batch.grain[f, self.columns]
            self.certified.append(bool((np.maximum(rounding, worst[f]) <= allowed[f]).all()))
            yield batch.shared.original_units(lambdas, self.columns, betas[: len(lambdas)])
