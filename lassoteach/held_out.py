"""Gather each row's out-of-fold prediction while the folds are scored."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from lassoteach.core.arrays import Floats
from lassoteach.core.problem import Fold
from lassoteach.core.solution import Solution
from lassoteach.inputs.data import LabelledProblem

MOST_KEPT = 2_000_000  # rows times lambdas


class HeldOut:
    """Keeps every lambda's predictions or, where that takes less memory, the folds' fits."""

    def __init__(self, data: LabelledProblem, lambdas: Floats, k: int) -> None:
        n, p = data.problem.X.shape
        self.data, self.lambdas = data, lambdas
        self.waiting: list[tuple[Fold, Solution]] = []
        self.keeps_all = n * len(lambdas) <= MOST_KEPT or n <= k * p
        self.total, self.times = np.zeros((n, len(lambdas) * self.keeps_all)), np.zeros((n, 1))

    def keep(self, fold: Fold, fit: Solution, links: Iterable[Floats]) -> Iterable[Floats]:
        """Note a fold's `fit` or its held-out `links`, and hand the links back."""
        self.times[fold.test] += 1
        if not self.keeps_all:
            self.waiting.append((fold, fit))
            return links
        eta = np.hstack(list(links))
        self.total[fold.test] += eta
        return [eta]

    def table(self, chosen: list[float]) -> pd.DataFrame:
        """The linear predictors, at every lambda or else at the `chosen` ones."""
        if not self.keeps_all:
            self.lambdas = np.unique(chosen)[::-1]
            self.total = np.zeros((len(self.times), len(self.lambdas)))
            for fold, fit in self.waiting:
                rows = self.data.problem.subset(fold.test)
                self.total[fold.test] += fit.at(self.lambdas).all_links(rows.X, rows.offset)
        self.total /= np.where(self.times > 0, self.times, np.nan)
        return pd.DataFrame(self.total, self.data.index, self.lambdas, copy=False)
