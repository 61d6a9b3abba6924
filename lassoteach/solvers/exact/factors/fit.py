"""What Newton's method remembers of one fold."""

from lassoteach.solvers.exact.data import Data
from lassoteach.solvers.exact.native.records import Flags, Places, Table, Vector, finder

BLOCK = 12  # columns that are added to a factor together
KEPT = 8  # secants
AT_ONCE = 256  # columns that are checked together


class Fit:
    """Vectors have an entry for each column (that is, each row of Z), unless noted."""

    data: Data
    limit: int  # the number of columns that can be independent
    is_quadratic: bool  # whether the Hessian never changes
    noise: float
    gram: Table  # Z W Z', or empty if the rows are used
    zy: Vector  # Z W y, beside a Gram matrix

    # These have an entry for each row of data.
    weights: Vector
    eta: Vector
    residual: Vector  # W (y - mu)
    curvature: Vector  # W variance(mu), where the factor was last rebuilt

    # As in `Batch`.
    centre: Vector
    per_sd: Vector
    price: Vector
    penalty: Vector
    ridge: Vector
    grain: Vector

    beta: Vector
    correlation: Vector  # at beta
    earlier: Vector  # and at the lambda before
    point: Vector  # where the step from beta ends
    ahead: Vector  # the correlation there
    sign: Vector  # 0 where inactive or unpenalised
    active: Flags
    screened: Flags
    near: Places  # the first `width` list the columns that are screened or active

    # The active columns are the first `size` of `slots`, and the rest here follow that order.
    slots: Places
    L: Table  # the lower triangle of L[rows] is the Cholesky factor of their Hessian: H = LL'
    rows: Places  # so that dropping a row need not move the others
    steps: Table  # the latest KEPT, of `secants` in all, in rotation
    falls: Table  # what each step took off the residual

    width: int
    size: int
    secants: int
    stretch: float  # steps grow as the loss flattens past the factor's Hessian
    stale: bool  # whether to rebuild the factor before the next step
    debt: float  # rounds that a fresh factor would have saved

    lam: float
    close: float  # columns are screened in if their correlation reaches this times their price
    bar: float  # and must be if it reaches this
    fall: float  # from the lambda before
    earlier_fall: float
    tolerance: float
    rounds: int
    stalls: int  # rounds that made no progress, within rounding of the optimum
    busy: bool
    retreating: bool
    swapping: bool  # whether this step has taken in a dependent column, as it may once
    cramped: bool  # whether it stopped for want of room in L
    worst: float  # the violation at `point`
    best: float  # the least of those
    left: float  # the residual that the step set out to remove
    moved: float  # the furthest that a training row's eta moved in the last round
    length: float  # of the step, likewise


class Scratch:
    """Working space, for whichever fold a thread has in hand."""

    numbers: Table  # six rows, with a little more than an entry for each column
    block: Table  # L^-1 times the residual, and then BLOCK rows on their way into L
    places: Places
    more_places: Places
    marks: Flags
    busy: Places  # the folds of a team that are not yet solved
    rows: Table  # BLOCK runs of rows of data
    sides: Table  # sparse columns side by side, with a row for each row of data; 0 between uses
    sums: Table  # AT_ONCE for each fold, or for each of BLOCK columns


find_fit, find_scratch = finder(Fit), finder(Scratch)
