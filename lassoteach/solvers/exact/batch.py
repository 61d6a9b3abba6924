"""Prepare several training sets of one problem, to be solved side by side.

The folds share one copy of X. A fold is a row of weights, zero where it is held out, and
standardising it changes only its penalties: lambda |b s| = (lambda s) |b|.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from math import ceil

import numpy as np
from scipy.sparse import csr_array, issparse

from lassoteach.core.arrays import (
    LINE,
    Floats,
    Indices,
    Mask,
    Matrix,
    blocks,
    dense,
    lined_up,
    mean_and_sd,
    near_zero,
    typical,
)
from lassoteach.core.problem import Fold, Problem, is_constant
from lassoteach.core.solution import Solution
from lassoteach.solvers.exact.twins import dearer_twins

SMALLEST_BATCH = 2  # folds, so that two cores have work
LARGEST_BATCH = 64  # with more, the slowest holds too many others up
SMALLEST_BUDGET = 3 * 2**20  # numbers that a batch may hold, however small X is
SPARSE_BUDGET = 2**25  # the same for a sparse X, whose folds need more room than it does
CANCELLATION = 1e-4  # a difference below this share of its terms has lost too many digits
ROUNDING = 2e-14  # the error of a correlation, as a share of its terms
UNLUCKY = 0.1  # of their worst case: the terms' rounding errors mostly cancel
SPARSE_SHARE = 0.08  # with less of X filled, sparse products beat dense ones
SPARSE_SIZE = 100_000  # unless X is smaller than this
DENSE_SIZE = 250_000_000  # a sparse X that would be larger than this stays sparse, however full
SPARSE_GRAM = 400  # columns; a sparse X with more is quicker to use than its Gram matrices


def stored_best(X: Matrix) -> Matrix:
    """X as sparse or dense, according to what it holds, not how it arrived."""
    size = X.shape[0] * X.shape[1]
    if size < SPARSE_SIZE:
        return dense(X)
    if issparse(X):
        return X if X.count_nonzero() < SPARSE_SHARE * size or size > DENSE_SIZE else dense(X)
    filled = accumulate(np.count_nonzero(X[rows]) for rows in blocks(len(X), X.shape[1], 64))
    return X if any(count >= SPARSE_SHARE * size for count in filled) else csr_array(X)


class ScaledColumns:
    """What the folds of a problem have in common: X, centred and scaled to within [-1, 1]."""

    def __init__(self, problem: Problem) -> None:
        n, p = problem.X.shape
        self.problem, X, gaussian = problem, stored_best(problem.X), problem.family.is_least_squares
        self.is_sparse = issparse(X)
        self.use_gram = gaussian and p <= (min(n, SPARSE_GRAM) if self.is_sparse else n)
        # Where the solver reads a dense Z itself, each row is padded to whole lines of the cache.
        padding = 0 if self.use_gram else -n % (LINE // 8)
        self.padded = lined_up(0 if self.is_sparse else p + 1, n + padding)
        self.Z, self.centre, self.scale = near_zero(X, self.padded[:, :n])

        self.y, self.offset, self.y_centre = problem.y, problem.offset, 0.0
        if gaussian:  # least squares can take the offset and a constant off y instead
            self.y_centre = float(typical(problem.y - problem.offset))
            self.y, self.offset = problem.y - problem.offset - self.y_centre, np.zeros(n)
        if self.use_gram:
            self.total_gram = self.gram(problem.weights, np.empty((p + 1, p + 1)))

    def batch_size(self) -> int:
        """How many folds to solve together, within a few times the memory of X."""
        p, n = self.Z.shape
        budget = max(SMALLEST_BUDGET, self.Z.size)
        if self.is_sparse:
            return 2 * max(SPARSE_BUDGET, budget) // (10 * n + 35 * p)
        if self.use_gram:
            return budget // (2 * p * p + 2 * n)
        # Each batch reads all of X at every step, so here fewer batches are worth more memory.
        return min(budget // (5 * n + 20 * p), 8 * budget // min(n, p) ** 2)

    def gram(self, weights: Floats, out: Floats) -> Floats:
        """Z W Z', from the rows that have weight."""
        used = np.flatnonzero(weights)
        if self.is_sparse:
            part = self.Z[:, used]
            out[:] = dense(part * weights[used] @ part.T)
            return out
        out[:] = 0
        for block in blocks(len(used), min(len(self.Z), 2**8)):
            part = self.Z.take(used[block], axis=1)
            part *= np.sqrt(weights[used[block]])
            out += part @ part.T
        return out

    def original_units(self, lambdas: Floats, columns: Indices, betas: Floats) -> Solution:
        """The path for X, from that for the rows `columns` of Z, which start with the intercept."""
        used = np.flatnonzero(betas[:, 1:].any(axis=0)) + 1
        used = used[columns[used].argsort()]
        x_columns = columns[used] - 1
        coefs = betas[:, used] / self.scale[x_columns]
        intercepts = self.y_centre + betas[:, 0] - coefs @ self.centre[x_columns]
        return Solution(lambdas, x_columns, intercepts, coefs)


class Batch:
    """Folds to solve together. Arrays have a row per fold, and a column per row of X or of Z."""

    def __init__(self, shared: ScaledColumns, folds: Sequence[Fold], alone: bool = False) -> None:
        """Standardise within each training set. `alone` says that `shared` holds just that."""
        self.shared, self.folds, problem = shared, folds, shared.problem
        self.training = np.array([fold.training() for fold in folds])
        self.rows = self.training.sum(axis=1)
        if alone:
            self.training = np.ones((1, len(problem.y)), bool)
        self.weights = self.training * problem.weights
        self.weights /= self.weights.sum(axis=1, keepdims=True)
        self.mean, self.sd = mean_and_sd(shared.Z, self.weights)
        self.sd[:, 0] = 0
        self._set_penalty(np.array([fold.penalty(problem).factors for fold in folds]))

        mean_y, self.null_fit = self.weights @ shared.y, np.zeros(self.sd.shape)
        self.null_fit[:, 0] = problem.family.link(mean_y) - self.weights @ shared.offset
        slope = problem.family.variance(mean_y)
        self.typical_variance = float(slope.min())
        # The rounding in a correlation grows with the coefficients: it is noise + |beta| @ grain.
        self.noise = ROUNDING * np.sqrt(self.weights @ shared.y**2)
        self.grain = ROUNDING * UNLUCKY * slope[:, None] * np.sqrt(self.mean**2 + self.sd**2)

    def _set_penalty(self, factors: Floats) -> None:
        shared, problem, sd = self.shared, self.shared.problem, self.sd[:, 1:]
        usable = np.isfinite(factors) & ~is_constant(
            self.mean[:, 1:] + shared.centre / shared.scale, sd
        )
        penalty, sd = replace(problem.penalty, factors=factors), sd * usable
        prices = penalty.prices(sd * shared.scale, problem.y_scale(self.weights))
        self.centre, self.per_sd, self.price, self.penalty, self.ridge = np.zeros(
            (5, *self.sd.shape)
        )
        self.centre[:, 1:] = self.mean[:, 1:]  # the intercept is not centred
        # Puts correlations on one scale. It is 0 for a column that must never enter.
        self.per_sd[:, 0], self.per_sd[:, 1:] = 1, 1 / np.where(usable, sd, np.inf)
        # What multiplies lambda: for the lasso; with |beta_j|; and with beta_j^2 / 2.
        self.price[:, 1:], self.penalty[:, 1:] = prices[0] * sd, prices[1] * sd
        self.ridge[:, 1:] = prices[2] * sd**2
        if penalty.l1_ratio == 1:
            twins = dearer_twins(shared.Z, self.weights, self.mean, self.per_sd, self.price)
            self.per_sd[twins] = self.price[twins] = self.penalty[twins] = 0

    def deviance(self, eta: Floats) -> Floats:
        """The mean deviance of the first folds, a few at a time to save memory."""
        family, y, average = self.shared.problem.family, self.shared.y, np.empty(len(eta))
        for some in blocks(*eta.shape):
            average[some] = np.vecdot(self.weights[: len(eta)][some], family.deviance(y, eta[some]))
        return average

    def is_precise(self) -> Mask:
        """Whether each fold lies near enough to the shared centre to keep its digits."""
        return np.all(self.sd[:, 1:] ** 2 >= CANCELLATION * self.mean[:, 1:] ** 2, axis=1)

    def write_gram(self, fold: int, out: Floats) -> None:
        """A fold's Z W Z': the total less the held-out part, where that is cheap and safe."""
        shared, training = self.shared, self.training[fold]
        weight = shared.problem.weights @ training
        diagonal = weight * (self.sd[fold] ** 2 + self.mean[fold] ** 2)
        cancels = (diagonal > 0) & (diagonal < CANCELLATION * shared.total_gram.diagonal())
        if 2 * self.rows[fold] < len(training) or cancels.any():
            shared.gram(self.weights[fold], out)
        else:
            shared.gram(shared.problem.weights * ~training, out)
            out -= shared.total_gram
            out /= -weight


def batches(problem: Problem, folds: Sequence[Fold]) -> Iterator[Batch]:
    """Group the folds, in order, into batches that fit in memory."""
    shared = ScaledColumns(problem)
    size = min(LARGEST_BATCH, max(SMALLEST_BATCH, shared.batch_size()))
    size = ceil(len(folds) / ceil(len(folds) / size))  # so that the last has its share
    for start in range(0, len(folds), size):
        batch = Batch(shared, folds[start : start + size])
        precise = dict(zip(batch.folds, batch.is_precise(), strict=True))
        if all(precise.values()):
            yield batch
            continue
        for is_precise, run in groupby(batch.folds, key=precise.get):
            if is_precise:
                yield Batch(shared, list(run))
            else:  # each gets its own copy of X, centred on its own rows
                for fold in run:
                    yield Batch(ScaledColumns(fold.problem(problem)), [fold], alone=True)
