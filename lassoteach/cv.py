"""Choose the lasso's penalty by K-fold cross-validation."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lassoteach.core.arrays import Floats
from lassoteach.core.grid import Settings
from lassoteach.core.problem import Problem
from lassoteach.core.selection import mean_and_standard_error
from lassoteach.held_out import HeldOut
from lassoteach.inputs.data import LabelledProblem
from lassoteach.path import as_path, carry_on
from lassoteach.results.cv import CVResult
from lassoteach.solvers import fit_paths, one_thread
from lassoteach.splits import Split, check_cv


def cv_lasso(
    X: Any,
    y: Any,
    *,
    folds: Any = None,
    seed: int | None = None,
    groups: Any = None,
    measure: str | None = None,
    fold_grid: str = "shared",
    progress: bool | None = None,
    family: str = "gaussian",
    l1_ratio: float = 1.0,
    lambdas: Any = None,
    n_lambdas: int | None = None,
    lambda_min_ratio: float | None = None,
    weights: Any = None,
    offset: Any = None,
    penalty_factor: Any = None,
    standardize: bool = True,
    convention: str = "glmnet",
    solver: str = "exact",
    tolerance: float = 1e-7,
    alpha: None = None,
) -> CVResult:
    """Fit the path on all rows, then score each lambda on rows held out fold by fold.

    Columns are standardised within each training fold.

    Parameters
    ----------
    X, y, family, l1_ratio, weights, offset, penalty_factor, standardize
        The problem, as for `lasso_path`.
    lambdas, n_lambdas, lambda_min_ratio, convention, solver, tolerance, alpha
        How to fit it, as for `lasso_path`.
    folds : int, labels, list of (train, test) positions, or a scikit-learn splitter
        A count draws random folds: by default 10 for glmnet and 5 for gamlr. Labels are one value
        a row, such as 1 to 5, and rows with the same label are held out together. If pairs hold
        each row out R times, as repeated folds do, the standard error is that of one repeat.
    seed : int, optional
        With a count, gives the folds of R's ``set.seed(seed)``. If omitted, one is drawn
        and kept in the result.
    groups : shape (n,), optional
        Each row's group. A count then keeps groups whole, and a splitter is given them.
    measure : {"mse", "mae", "deviance", "class", "auc"}, optional
        By default "mse" for gaussian, otherwise "deviance". As in glmnet, binomial "mse" and
        "mae" count both classes, which doubles them.
    fold_grid : {"shared", "own"}
        "shared" fits every fold on the full data's grid. "own" gives each its own grid and
        interpolates, as a plain ``cv.glmnet`` call does.
    progress : bool, optional
        Whether to show a progress bar. By default, one appears once a fit has run for 5 seconds.

    Returns
    -------
    CVResult
        The curve, the lambdas that it picks, and the fit on all rows.

    Warns
    -----
    GridWarning
        If the error is still falling at the end of a grid that you or R's rules fixed.

    Examples
    --------
    >>> import lassoteach as lt
    >>> cv = lt.cv_lasso(*lt.datasets.load_quickstart(), folds=5, seed=1234)
    >>> print(f"{cv.lambda_min:.7g} {cv.lambda_1se:.7g}")
    0.08307327 0.1451729
    """
    data, settings, split = check_cv(**locals())
    return carry_on(partial(_cross_validate, data, split), settings)


@one_thread()
def _cross_validate(data: LabelledProblem, split: Split, settings: Settings) -> CVResult:
    # 1. Fit all the rows, which sets the grid, and each fold's training rows.
    fits = fit_paths(data.problem, settings, split.folds)
    path = as_path(next(fits), data, settings)

    # 2. Score each fold's fit on the rows that it never saw.
    scores, held_out = [], HeldOut(data, path.lambdas, len(split.folds))
    for fold, solved in zip(split.folds, fits, strict=True):
        fit = solved.solution.at(path.lambdas)
        rows = data.problem.subset(fold.test)
        scores.append(score(held_out.keep(fold, fit, fit.links(rows.X, rows.offset)), rows, split))

    # 3. Average over the folds. The result applies the min and 1se rules to that curve.
    cv = CVResult(path, split.measure.name, *summarise(scores, split), split.fold_ids, split.seed)
    return replace(cv, out_of_fold=held_out.table([cv.lambda_min, cv.lambda_1se]))


def score(links: Iterable[Floats], held_out: Problem, split: Split) -> tuple[Floats, Floats]:
    """Errors with a column per lambda, and their weights: one row, or one per held-out row."""
    y, weights = held_out.y, held_out.weights
    if split.by_row:
        return np.hstack([split.measure.losses(y, eta) for eta in links]), weights
    errors = np.hstack([split.measure.score(y, eta, weights) for eta in links])
    return errors[None], weights.sum(keepdims=True)


def summarise(scores: list[tuple[Floats, Floats]], split: Split) -> tuple[Floats, Floats, Floats]:
    """The folds' errors, their mean, and its standard error."""
    fold_errors = np.array([weights @ errors / weights.sum() for errors, weights in scores])
    errors, weights = map(np.concatenate, zip(*scores, strict=True))
    rules = split.measure.convention
    return fold_errors, *mean_and_standard_error(errors, weights, rules, split.repeats)
