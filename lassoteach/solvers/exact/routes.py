"""Choose the quicker of the two routes to each optimum, and change over when that pays."""

import numpy as np

from lassoteach.core.arrays import Floats
from lassoteach.solvers.exact.batch import Batch
from lassoteach.solvers.exact.factors.route import Factors
from lassoteach.solvers.exact.gradients.route import Gradients
from lassoteach.solvers.threads import Pace

# The KKT violation allowed, as a share of lambda. Users are promised 1e-6. Further digits come
# cheaply with factors, and keep the predictions of an ill-conditioned fit that close too.
WITH_FACTORS, WITH_GRADIENTS = 5e-8, 5e-7
NEAR = 0.9  # on a long step, the strong rule alone would let in too many columns
ONLY_FREE = 1e200  # times its price, this is beyond the reach of any column that has one
# Active columns of a dense X below which a factor is always quicker. These come from timings.
MANY, MANY_FOR_RIDGE = 400, 100
CREDIT = 4.0  # gradients may fall this many lambdas behind factors, as changing over takes time
LARGEST_FACTORS = 1.3e8  # numbers, in all; beyond this, go on without them however slow it is
MOST_PRODUCTS = 100_000  # for one lambda
NO_OPTIMUM = (
    "The exact solver found no optimum. This happens when columns that are unpenalised, or at a "
    "lambda near 0, are near-copies or separate the classes. Penalise them more, or drop some."
)


class Routes:
    """On creation, fits the intercept and then whatever else is unpenalised."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.gave_up, self.credit, self.pace = batch, False, CREDIT, Pace()
        zero = np.zeros(len(batch.folds))
        self.route: Factors | Gradients = (factors := Factors(batch, batch.null_fit, self.pace))
        _require(factors.move(zero, zero, batch.noise, zero + np.inf, zero + np.inf))
        self.null_deviance = factors.deviance(len(zero))
        if ((batch.price == 0) & (batch.per_sd > 0))[:, 1:].any():
            _require(factors.move(zero, zero, batch.noise, zero + ONLY_FREE, zero + ONLY_FREE))
        self.first_correlation = factors.correlation.copy()

    def move(self, lam: Floats, fall: Floats, unit: Floats) -> Factors | Gradients:
        """Find the optimum at `lam`, with violations measured in `unit`. Returns what found it."""
        batch, route, a = self.batch, self.route, self.batch.shared.problem.penalty.l1_ratio
        if isinstance(route, Factors) and not self.gave_up and self._factors_cost_more():
            self.route = route = Gradients(batch, route.beta, self.pace)
        if isinstance(route, Gradients):
            start, tolerance = route.beta, np.maximum(WITH_GRADIENTS * unit, batch.noise)
            m = route.most_active() if a else batch.shared.Z.shape[0]  # ridge takes every column
            no_choice, price = len(lam) * m * m > LARGEST_FACTORS, self._factors_price(m)
            products = MOST_PRODUCTS if no_choice else min(price * (1 + self.credit), MOST_PRODUCTS)
            if route.move(lam, fall, tolerance, int(products)):
                self.credit = min(self.credit + 1 - route.products / price, CREDIT)
                return route
            if no_choice:  # the fit will not be certified
                _require(bool(np.isfinite(route.worst).all()))
                return route
            # The columns are too nearly dependent for gradients, so go back to factors for good.
            self.route = route = Factors(batch, start, self.pace)
            self.gave_up, fall = True, 0 * fall
        # The strong rule: a column seldom enters unless it was close a step ago.
        close, tolerance = (
            np.maximum(lam - fall, NEAR * lam),
            np.maximum(WITH_FACTORS * unit, batch.noise),
        )
        _require(route.move(lam, fall, tolerance, a * close, a * lam))
        return route

    def _factors_cost_more(self) -> bool:
        shared = self.batch.shared
        if shared.use_gram or shared.is_sparse:
            return not shared.use_gram
        if shared.problem.penalty.l1_ratio == 0:  # every column is in, and the Hessian never rests
            return len(shared.Z) > MANY_FOR_RIDGE
        return self.route.most_active() > max(MANY, 1.5 * len(shared.y))

    def _factors_price(self, m: int) -> float:
        """The number of products with Z that take about as long as a lambda solved with factors."""
        shared, beta = self.batch.shared, self.route.beta
        used, n = beta.any(axis=0), len(shared.y)
        stored = (np.diff(shared.Z.indptr) + 3) @ used if shared.is_sparse else used.sum() * n / 3
        is_quadratic = (
            shared.problem.family.is_least_squares and shared.problem.penalty.l1_ratio == 1
        )
        return 150 + (0.35 if is_quadratic else 2.5) * len(beta) * m * m / (stored + n)


def _require(found: bool) -> None:
    if not found:
        raise RuntimeError(NO_OPTIMUM)
