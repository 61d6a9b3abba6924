"""The data and the family, as compiled code sees them."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from lassoteach.core.arrays import Matrix
from lassoteach.core.families import FAMILIES
from lassoteach.solvers.exact.batch import Batch
from lassoteach.solvers.exact.native.compiled import inner
from lassoteach.solvers.exact.native.lanes import Lanes, zeros_like
from lassoteach.solvers.exact.native.memory import load
from lassoteach.solvers.exact.native.records import Places, Records, RowNumbers, Table, Vector

LEAST_VARIANCE = 1e-14  # of the mean's; keeps steps finite where a column separates the classes
LONGEST_RUN = 320  # rows of a dense X to take at a time, so that they stay in the cache

# The families' own formulas are compiled. They do not use `self`, so they are given None.
GAUSSIAN, BINOMIAL, POISSON = range(len(FAMILIES))
_CLASSES: list[Any] = [type(family) for family in FAMILIES.values()]
_, _binomial_mean, _poisson_mean = (inner(family.mean) for family in _CLASSES)
_, _binomial_variance, _poisson_variance = (inner(family.variance) for family in _CLASSES)


class Data:
    Z: Table  # empty if it is sparse
    starts: Places  # a sparse Z, in the CSR format; otherwise these three are empty
    rows: RowNumbers
    values: Vector
    y: Vector
    offset: Vector
    run: int  # rows to take at a time
    family: int  # its place in FAMILIES
    least_variance: float


def compiled_data(batch: Batch, Z: Matrix) -> Records:
    shared, n = batch.shared, len(batch.shared.y)
    data = Records(Data, 1, y=shared.y, offset=shared.offset)
    data["family"] = list(FAMILIES).index(shared.problem.family.name)
    data["least_variance"] = LEAST_VARIANCE * batch.typical_variance
    if issparse(Z):
        data.update(starts=Z.indptr, rows=Z.indices, values=Z.data, run=n)
    else:  # equal runs, each of whole lines of the cache
        data.update(Z=Z, run=8 * np.ceil(n / np.ceil(n / LONGEST_RUN) / 8))
    return data


@inner
def sparse_dot(data: Data, values: Any, j: int, table: Any) -> Lanes:
    """Z[j] @ table, where a sparse Z stores `values`. Two sums take turns, so neither waits."""
    odd = even = zeros_like(load(table, 0))
    for at in range(np.uintp(data.starts[j]), np.uintp(data.starts[j + 1])):
        odd, even = even + values[at] * load(table, data.rows[at]), odd
    return odd + even


@inner
def mean(data: Data, eta: Lanes) -> Lanes:
    if data.family == GAUSSIAN:
        return eta
    return _binomial_mean(None, eta) if data.family == BINOMIAL else _poisson_mean(None, eta)


@inner
def variance(data: Data, mu: Lanes) -> Lanes:
    if data.family == GAUSSIAN:
        return 0 * mu + 1
    exact = _binomial_variance(None, mu) if data.family == BINOMIAL else _poisson_variance(None, mu)
    return np.maximum(exact, data.least_variance)
