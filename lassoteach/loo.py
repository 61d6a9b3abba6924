"""Leave-one-out cross-validation from one fit (Rad and Maleki's approximation)."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lassoteach.core.arrays import Floats, Indices
from lassoteach.core.grid import Settings
from lassoteach.core.leverage import leverages
from lassoteach.core.measures import Measure
from lassoteach.core.problem import Fold, Problem
from lassoteach.core.selection import mean_and_standard_error
from lassoteach.core.solution import Solution
from lassoteach.core.warnings import ApproximationWarning, warn
from lassoteach.inputs.data import LabelledProblem, check_fit, check_y_varies
from lassoteach.inputs.optimum import check_optimum
from lassoteach.inputs.options import check_integer, check_measure, check_names, check_size
from lassoteach.path import as_path, carry_on, lasso_path
from lassoteach.results.cv import CVResult
from lassoteach.solvers import fit_paths, one_thread
from lassoteach.splits import check_classes

HIGH_LEVERAGE = 0.45  # such a row may hold a column in alone, as each of a dummy's two rows does
LARGE_SHARE = 0.01  # of the whole error: a row whose correction is larger is not left to a formula
FEW_ROWS = 4  # unless the correction is less than this many average rows' errors
NEARLY_ONE = 1 - 1e-6  # keeps the formula finite
TAMED = 0.9  # the most leverage that counts when rows' doubts are compared
MOST_DOUBT = 2  # a row that goes without its refit spoils a lambda only beyond this
CROWDED = 0.3  # with a mean leverage above this, leaving out any row changes the active columns


def approximate_loo(
    X: Any, y: Any, *, measure: str | None = None, most_refits: int = 100, **options: Any
) -> CVResult:
    """Estimate leave-one-out's curve from the path on all rows.

    Leaving out row i moves its linear predictor by about ``-h / (1 - h) (y - mu) / variance``,
    where h is its leverage. That assumes that the same columns stay active, so the few rows
    that could change them, such as the only row with some dummy, are refitted exactly.
    Like leave-one-out itself, this needs independent rows.

    Parameters
    ----------
    X, y, **options
        As for `lasso_path`, but `penalty_factor` cannot be a function.
    measure : {"mse", "mae", "deviance", "class"}, optional
        As for `cv_lasso`.
    most_refits : int
        The most rows to refit. With 0, everything comes from the one path.

    Returns
    -------
    CVResult
        With a fold for each row. Its summary says where the curve cannot be trusted.

    Warns
    -----
    ApproximationWarning
        If the min rule's lambda is among those.

    Examples
    --------
    >>> import lassoteach as lt
    >>> loo = lt.approximate_loo(*lt.datasets.load_quickstart())
    >>> print(f"{loo.mean_error.min():.2f}")
    1.01
    """
    if callable(options.get("penalty_factor")) or measure == "auc":
        raise ValueError("One fit cannot stand in for learned factors, or for AUC. Use cv_lasso.")
    data, settings = check_fit(X, y, **check_names(options, lasso_path))
    problem, n = data.problem, len(data.problem.y)
    check_y_varies(problem)
    check_size(n, settings.n_lambdas, "The table of rows' errors", "Use cv_lasso.")
    check_optimum(data, settings, Fold.everything(n))
    scorer = check_measure(measure, problem.family, settings.convention)
    fit = partial(_leave_out, data, scorer, check_integer(most_refits, "most_refits", 0))
    cv = carry_on(fit, settings)
    if cv.trusted is not None and not cv.trusted[cv.index_min]:
        warn(f"At the chosen lambda, {cv.notes[-1]}", ApproximationWarning)
    return cv


@one_thread()
def _leave_out(data: LabelledProblem, measure: Measure, most: int, settings: Settings) -> CVResult:
    problem, n = data.problem, len(data.problem.y)
    (solved,) = fit_paths(problem, settings)
    path, fit = as_path(solved, data, settings), solved.solution
    used = len(fit.columns)
    check_size(max(n, used), min(n, used), "The table of leverages", "Use cv_lasso.")
    h = np.column_stack(list(leverages(problem, fit)))
    eta, doubt = _one_step(problem, fit, h)

    # Refit the most doubtful rows exactly, judging them where the fit is not crowded.
    roomy = h.sum(axis=0).round(6) <= CROWDED * path.n  # the lasso's sum is a whole number
    worst = doubt[:, roomy].max(axis=1, initial=0)
    rows = np.argsort(-worst, kind="stable")[: min(most, np.count_nonzero(worst > 1))]
    if len(rows):
        same_grid = replace(settings, lambdas=fit.lambdas, open_ended=False)
        eta[rows], doubt[rows] = _exactly(data, measure, same_grid, rows), 0
    trusted = roomy & (doubt.max(axis=0) <= MOST_DOUBT)

    counted = problem.weights > 0
    errors = measure.losses(problem.y, eta)[counted]
    curve = mean_and_standard_error(errors, problem.weights[counted], measure.convention, 1)
    notes = [f"leave-one-out is approximated from one fit, with {len(rows)} rows refitted exactly."]
    if not trusted.all():
        notes.append(
            f"the approximation cannot be trusted at {np.sum(~trusted)} lambdas, from "
            f"{fit.lambdas[~trusted][0]:.4g} down, where too many rows have high leverage. "
            "Check it with cv_lasso."
        )
    table = pd.DataFrame(eta, data.index, fit.lambdas)
    return CVResult(
        path, measure.name, errors, *curve, np.arange(n) + 1, None, tuple(notes), table, trusted
    )


def _one_step(problem: Problem, fit: Solution, h: Floats) -> tuple[Floats, Floats]:
    """Each row's left-out eta at each lambda, and a doubt, which is above 1 if it needs a refit."""
    family, y = problem.family, problem.y[:, None]
    eta = fit.all_links(problem.X, problem.offset)
    mu = family.mean(eta)
    pull = (y - mu) / np.maximum(family.variance(mu), 1e-300)
    # A row of leverage 1 is refitted or flagged. Its huge error must not hide the others' doubts.
    left_out, tame = (eta - x / (1 - x) * pull for x in (h.clip(0, NEARLY_ONE), h.clip(0, TAMED)))
    weights = problem.weights[:, None]
    fitted, loss = (weights * family.deviance(y, x) for x in (eta, tame))
    share = (loss - fitted) / loss.sum(axis=0).clip(1e-300)
    return left_out, np.maximum(h / HIGH_LEVERAGE, share / max(LARGE_SHARE, FEW_ROWS / len(y)))


def _exactly(data: LabelledProblem, measure: Measure, settings: Settings, rows: Indices) -> Floats:
    problem = data.problem
    folds = [Fold(f"the fold of row {row}", len(problem.y), np.array([row])) for row in rows]
    check_classes(folds, data, measure)
    for fold in folds:
        check_optimum(data, settings, fold)
    _, *fits = fit_paths(problem, settings, folds)
    etas = []
    for fold, solved in zip(folds, fits, strict=True):
        etas.append(solved.solution.all_links(problem.X[fold.test], problem.offset[fold.test]))
    return np.vstack(etas)
