"""Work with the columns that are close to entering, and then check all the others."""

from lassoteach.core.arrays import Floats
from lassoteach.solvers.exact.factors.fit import AT_ONCE, Fit, Scratch, find_fit
from lassoteach.solvers.exact.factors.losses import add_products
from lassoteach.solvers.exact.factors.products import clear, copy
from lassoteach.solvers.exact.native.compiled import inner
from lassoteach.solvers.exact.native.records import Words


@inner
def screen(fit: Fit, bar: float) -> bool:
    """Take in the columns whose correlation reaches `bar` times their price. Were any new?"""
    screened, correlation, price, per_sd = fit.screened, fit.correlation, fit.price, fit.per_sd
    new = 0
    for j in range(len(screened)):
        wanted = (abs(correlation[j]) >= bar * price[j]) & (per_sd[j] > 0)
        new += wanted & ~screened[j]
        screened[j] |= wanted
    return new > 0


@inner
def list_columns(fits: Words, inside: bool, scratch: Scratch) -> int:
    """Put in `scratch.places` the columns that any fold has screened in, or else screened out."""
    marks, places, count = scratch.marks, scratch.places, 0
    for f in range(len(fits)):
        screened = find_fit(fits, f).screened
        for j in range(len(screened)):
            marks[j] = (screened[j] == inside) | (marks[j] & (f > 0))
    for j in range(len(find_fit(fits, 0).screened)):
        places[count] = j
        count += marks[j]
    return count


@inner
def correlate_the_rest(fits: Words, scratch: Scratch, residuals: Floats) -> None:
    """Complete each fold's `correlation`, in one pass over the columns left out."""
    first = find_fit(fits, 0)
    for f in range(len(fits) if len(first.gram) else 0):
        copy(find_fit(fits, f).ahead, find_fit(fits, f).correlation, len(first.gram))
    count = 0 if len(first.gram) else list_columns(fits, False, scratch)
    for start in range(0, count, AT_ONCE):
        columns, sums = scratch.places[start : min(start + AT_ONCE, count)], scratch.sums
        for f in range(len(fits)):
            clear(sums[f], len(columns))
        add_products(first.data, columns, 0, residuals.shape[1], residuals, sums)
        for f in range(len(fits)):
            correlation, screened = find_fit(fits, f).correlation, find_fit(fits, f).screened
            for k, j in enumerate(columns):
                correlation[j] = correlation[j] if screened[j] else sums[f, k]
