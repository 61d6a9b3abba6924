"""The relaxed lasso: let the lasso choose the columns, and then shrink them less."""

from functools import partial
from typing import Any

import numpy as np

from lassoteach.core.grid import Settings
from lassoteach.core.problem import Fold
from lassoteach.core.solution import Solution
from lassoteach.cv import cv_lasso, score, summarise
from lassoteach.inputs.data import LabelledProblem
from lassoteach.inputs.options import check_names, check_size
from lassoteach.path import as_path, carry_on
from lassoteach.results.relaxed import GAMMAS, RelaxedResult
from lassoteach.solvers import fit_paths, one_thread, refit
from lassoteach.splits import Split, check_cv

LEAST_GAMMA = 1e-5  # glmnet scores this in place of 0, which breaks ties between equal refits


def cv_relaxed(X: Any, y: Any, **options: Any) -> RelaxedResult:
    """Cross-validate ``gamma * lasso + (1 - gamma) * refit`` over lambda and gamma together.

    The refit uses the lasso's columns with no penalty, and gamma is 0, 0.25, 0.5, 0.75 or 1.
    Where a refit has no finite optimum, on all the rows or in any fold, only gamma = 1 is
    scored at that lambda, and the summary says so.

    Parameters
    ----------
    X, y, **options
        As for `cv_lasso`.

    Returns
    -------
    RelaxedResult
        Five curves, and the pair that each rule picks.

    Examples
    --------
    >>> import lassoteach as lt
    >>> cv = lt.cv_relaxed(*lt.datasets.load_hitters(), seed=1, fold_grid="own")
    >>> print(f"{cv.lambda_min:.6g} {cv.gamma_min}")
    2.93512 0.5
    """
    data, settings, split = check_cv(X=X, y=y, **check_names(options, cv_lasso))
    return carry_on(partial(_cross_validate, data, split), settings)


@one_thread()
def _cross_validate(data: LabelledProblem, split: Split, settings: Settings) -> RelaxedResult:
    problem, fits = data.problem, fit_paths(data.problem, settings, split.folds)
    path = as_path(full := next(fits), data, settings)
    n, used = len(problem.y), len(full.solution.columns)
    check_size(max(n, used), used, "The table of columns to refit", "End the grid sooner.")
    unshrunk = refit(Fold.everything(n).problem(problem), full.solution)

    scores, no_optimum = [], np.isnan(unshrunk.intercepts)
    for fold, solved in zip(split.folds, fits, strict=True):
        lasso = solved.solution.at(path.lambdas)
        free = refit(fold.problem(problem), solved.solution).at(path.lambdas)
        no_optimum |= np.isnan(free.intercepts)
        rows = problem.subset(fold.test)
        scores.append(score(_blends(lasso, free).links(rows.X, rows.offset), rows, split))

    _, mean, se = (
        x.reshape(-1, len(GAMMAS), len(path.lambdas))[0] for x in summarise(scores, split)
    )
    mean[:-1, no_optimum] = se[:-1, no_optimum] = np.nan
    return RelaxedResult(path, unshrunk, split.measure.name, mean, se, split.fold_ids, split.seed)


def _blends(lasso: Solution, free: Solution) -> Solution:
    """The path at each gamma, end to end."""
    gamma = np.maximum(GAMMAS, LEAST_GAMMA)[:, None]
    intercepts = gamma * lasso.intercepts + (1 - gamma) * np.nan_to_num(free.intercepts)
    coefs = np.vstack([g * lasso.coefs + (1 - g) * np.nan_to_num(free.coefs) for g in gamma])
    return Solution(np.tile(lasso.lambdas, len(gamma)), lasso.columns, intercepts.ravel(), coefs)
