"""Put the folds in teams, one to each lane of a vector, and deal the teams among threads."""

from math import ceil, prod

import numpy as np

from lassoteach.core.arrays import Floats
from lassoteach.solvers.exact.batch import Batch
from lassoteach.solvers.exact.data import compiled_data
from lassoteach.solvers.exact.gradients.newton import descend
from lassoteach.solvers.exact.gradients.team import Team
from lassoteach.solvers.exact.native.lanes import FOLDS
from lassoteach.solvers.exact.native.records import Records
from lassoteach.solvers.threads import Pace


class Gradients:
    """`beta` and `worst` have a row per fold. Compiled code works on copies, laid side by side."""

    def __init__(self, batch: Batch, beta: Floats, pace: Pace) -> None:
        self.batch, self.beta, shared, k, self.pace = batch, beta, batch.shared, len(beta), pace
        self.team, self.lane = np.divmod(np.arange(k), ceil(k / ceil(k / FOLDS)))
        self.folds = np.tile(np.flatnonzero(self.lane == 0)[:, None], FOLDS)  # spare lanes repeat
        self.folds[self.team, self.lane] = np.arange(k)

        self.columns = columns = np.flatnonzero(batch.per_sd.any(axis=0))
        if shared.is_sparse:
            # In order of length, so that the processor can foresee where each loop ends.
            columns[1:] = columns[1:][np.diff(shared.Z.indptr)[columns[1:]].argsort(kind="stable")]
            Z = shared.Z[columns]
            values, lone = Z.data, np.sign(batch.weights) @ (Z != 0).T == 1
        else:
            Z = shared.padded if len(columns) == len(shared.Z) else shared.padded[columns]
            values, lone = Z.ravel(), np.zeros((k, len(Z)), bool)

        p, data = len(columns), compiled_data(batch, Z)
        self.teams = teams = Records(Team, len(self.folds), data=data, every=np.arange(p))
        teams.update(values=values, singles=values, typical_variance=batch.typical_variance)
        teams["squares"] = teams["singles"] ** 2
        for name in "centre", "per_sd", "penalty", "ridge", "grain":
            self._lay_out(name, getattr(batch, name).take(columns, axis=1))
        self._lay_out("beta", beta.take(columns, axis=1))
        self._lay_out("weights", batch.weights)
        self._lay_out("lone", lone)
        self._lay_out("noise", batch.noise[:, None])
        teams.blank("lam tolerance worst", 1, FOLDS)
        teams.blank("eta residual curvature change", len(shared.y), FOLDS)
        teams.blank("ahead start push unmet free added step", p, FOLDS)
        teams.blank("give own left inverse direction image", p, FOLDS)
        teams.blank("listed used", p)

        # Guesses follow a line through the last two fits, or a curve if the path has no kinks.
        self.kept, self.steps, self.lambdas = 2 if batch.penalty.any() else 5, 0, list[Floats]()
        teams.blank("trail", self.kept * p, FOLDS)
        teams.blank("shares", self.kept, FOLDS)

    def _lay_out(self, name: str, by_fold: Floats) -> None:
        self.teams.blank(name, by_fold.shape[1], FOLDS)
        self.teams[name][:] = by_fold[self.folds].mT

    def move(self, lam: Floats, fall: Floats, tolerance: Floats, products: int) -> bool:
        """Go towards the optimum at `lam`, and say whether this many products with Z reached it."""
        teams, slot = self.teams, self.steps % self.kept
        teams["lam"][:, 0], teams["tolerance"][:, 0] = lam[self.folds], tolerance[self.folds]
        teams["shares"][:], teams["products"] = self._shares(lam, fall)[self.folds].mT, products
        self.steps += 1
        self.beta = np.zeros(self.beta.shape)

        def task(team: int) -> bool:
            solved = descend(teams.words, team, slot)
            for fold in np.flatnonzero(self.team == team):
                self.beta[fold, self.columns] = teams["beta"][team, :, self.lane[fold]]
            return solved

        solved = self.pace.share(task, range(len(self.folds)))
        self.worst = teams["worst"][self.team, 0, self.lane]
        self.products = products - teams["products"].min()  # that the slowest team used
        return all(solved)

    def _shares(self, lam: Floats, fall: Floats) -> Floats:
        """Lagrange's weights, which continue the trail by a polynomial in log lambda."""
        goes_on = fall.all() and lam.all()
        self.lambdas = [lam + fall, *self.lambdas[: self.kept - 1]] if goes_on else []
        at = [np.log(earlier / lam) for earlier in self.lambdas]
        if len(at) < 2 or np.any(at[1] < 1.5 * at[0]):  # this step is far longer than the last
            at = [lam]
        shares = np.zeros((len(lam), self.kept))
        for i, own in enumerate(at):
            shares[:, (self.steps - i) % self.kept] = prod(
                x / (x - own) for x in at if x is not own
            )
        return shares

    def most_active(self) -> int:
        return int(np.count_nonzero(self.beta, axis=1).max())

    def deviance(self, leaders: int) -> Floats:
        """The mean deviance of the first few folds."""
        return self.batch.deviance(self.teams["eta"][self.team[:leaders], :, self.lane[:leaders]])
