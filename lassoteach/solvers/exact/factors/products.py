"""Products with chosen rows of a dense matrix, which BLAS could make only from a copy.

Rows are taken four at a time, so that each number read from memory is used several times.
"""

from lassoteach.core.arrays import Floats, Indices
from lassoteach.solvers.exact.native.compiled import inner
from lassoteach.solvers.exact.native.lanes import STRIDE, Lanes, fused, run_of, total
from lassoteach.solvers.exact.native.memory import prefetch, read, write

Starts = tuple[int, ...]  # where some rows start, in an array read as flat


@inner
def _four(rows: Indices, k: int, width: int, start: int) -> Starts:
    """Where rows k to k + 3 of those chosen start. The last stands in for any beyond it."""
    last = len(rows) - 1
    a, b, c, d = rows[k], rows[min(k + 1, last)], rows[min(k + 2, last)], rows[min(k + 3, last)]
    return a * width + start, b * width + start, c * width + start, d * width + start


@inner
def _prefetch(A: Floats, starts: Starts, i: int) -> None:
    for start in starts:
        prefetch(A, start + i)


@inner
def _add_four(out: Floats, k: int, count: int, sums: tuple[Lanes, Lanes, Lanes, Lanes]) -> None:
    totals = total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3])
    for i in range(4):
        if k + i < count:
            out[k + i] += totals[i]


@inner
def copy(source: Floats, target: Floats, count: int) -> None:
    for i in range(0, count, STRIDE):
        write(target, i, count - i, read(source, i, count - i))


@inner
def clear(target: Floats, count: int) -> None:
    for i in range(0, count, STRIDE):
        write(target, i, count - i, run_of(0))


@inner
def dot(a: Floats, b: Floats, count: int) -> float:
    sums = run_of(0)
    for i in range(0, count, STRIDE):
        sums += read(a, i, count - i) * read(b, i, count - i)
    return total(sums)


@inner
def add_multiple(out: Floats, share: float, x: Floats, count: int) -> None:
    for i in range(0, count, STRIDE):
        write(out, i, count - i, read(out, i, count - i) + share * read(x, i, count - i))


@inner
def dots(A: Floats, rows: Indices, start: int, x: Floats, out: Floats) -> None:
    """out += A[rows, start : start + len(x)] @ x"""
    for k in range(0, len(rows), 4):
        a, b, c, d = _four(rows, k, A.shape[1], start)
        ax = bx = cx = dx = run_of(0)
        for i in range(0, len(x), STRIDE):
            left = len(x) - i
            xs = read(x, i, left)
            ax, bx = fused(read(A, a + i, left), xs, ax), fused(read(A, b + i, left), xs, bx)
            cx, dx = fused(read(A, c + i, left), xs, cx), fused(read(A, d + i, left), xs, dx)
        _add_four(out, k, len(rows), (ax, bx, cx, dx))


@inner
def many_dots(A: Floats, rows: Indices, start: int, stop: int, X: Floats, out: Floats) -> None:
    """out += X[:, : stop - start] @ A[rows, start:stop].T"""
    count, width, zero = stop - start, X.shape[1], run_of(0)
    last = (count - 1) // STRIDE * STRIDE  # with this run apart, the sums all fit in registers
    for k in range(0, len(rows) if count else 0, 4):
        four = _four(rows, k, A.shape[1], start)
        following = _four(rows, min(k + 4, len(rows) - 1), A.shape[1], start)
        for v in range(0, len(X) - 1, 3):
            three = v * width, (v + 1) * width, min(v + 2, len(X) - 1) * width
            sums = (zero, zero, zero), (zero, zero, zero), (zero, zero, zero), (zero, zero, zero)
            for i in range(0, last, STRIDE):
                if v == 0:
                    _prefetch(A, following, i)
                sums = _twelve_more(sums, A, four, X, three, i, STRIDE)
            a, b, c, d = _twelve_more(sums, A, four, X, three, last, count - last)
            _add_four(out[v], k, len(rows), (a[0], b[0], c[0], d[0]))
            _add_four(out[v + 1], k, len(rows), (a[1], b[1], c[1], d[1]))
            if v + 2 < len(X):
                _add_four(out[v + 2], k, len(rows), (a[2], b[2], c[2], d[2]))
    if len(X) % 3 == 1:
        dots(A, rows, start, X[len(X) - 1, :count], out[len(X) - 1])


@inner
def _twelve_more(
    sums: Lanes, A: Floats, four: Starts, X: Floats, three: Starts, i: int, count: int
) -> Lanes:
    """Add to `sums` the products of a run of four rows of A with that of three rows of X."""
    xs = read(X, three[0] + i, count), read(X, three[1] + i, count), read(X, three[2] + i, count)
    return (
        _three_more(sums[0], read(A, four[0] + i, count), xs),
        _three_more(sums[1], read(A, four[1] + i, count), xs),
        _three_more(sums[2], read(A, four[2] + i, count), xs),
        _three_more(sums[3], read(A, four[3] + i, count), xs),
    )


@inner
def _three_more(sums: Lanes, a: Lanes, xs: Lanes) -> Lanes:
    return fused(a, xs[0], sums[0]), fused(a, xs[1], sums[1]), fused(a, xs[2], sums[2])


@inner
def subtract_rows(A: Floats, rows: Indices, start: int, shares: Floats, out: Floats) -> None:
    """out -= shares @ A[rows, start : start + len(out)]"""
    for k in range(0, len(rows), 4):
        a, b, c, d = _four(rows, k, A.shape[1], start)
        more = len(rows) - k
        s, t = shares[k], shares[k + 1] if more > 1 else 0.0
        u, v = shares[k + 2] if more > 2 else 0.0, shares[k + 3] if more > 3 else 0.0
        for i in range(0, len(out), STRIDE):
            left = len(out) - i
            first = s * read(A, a + i, left) + t * read(A, b + i, left)
            second = u * read(A, c + i, left) + v * read(A, d + i, left)
            write(out, i, left, read(out, i, left) - first - second)


@inner
def subtract_many(A: Floats, rows: Indices, start: int, stop: int, S: Floats, out: Floats) -> None:
    """out[:, : stop - start] -= S[:, : len(rows)] @ A[rows, start:stop], for up to three rows of S.

    Whatever S's length, `out` must have three rows, and S three columns of zeros to spare.
    """
    if len(S) == 1:
        return subtract_rows(A, rows, start, S[0], out[0, : stop - start])
    x, y, z, width = S[0], S[1], S[len(S) - 1], out.shape[1]
    for k in range(0, len(rows), 4):
        a, b, c, d = _four(rows, k, A.shape[1], start)
        xs, ys = (x[k], x[k + 1], x[k + 2], x[k + 3]), (y[k], y[k + 1], y[k + 2], y[k + 3])
        following = _four(rows, min(k + 4, len(rows) - 1), A.shape[1], start)
        zs = z[k], z[k + 1], z[k + 2], z[k + 3]
        for i in range(0, stop - start, STRIDE):
            left = stop - start - i
            p, q = read(A, a + i, left), read(A, b + i, left)
            r, s = read(A, c + i, left), read(A, d + i, left)
            _prefetch(A, following, i)
            _subtract(out, i, xs, (p, q, r, s))
            _subtract(out, i + width, ys, (p, q, r, s))
            _subtract(out, i + 2 * width, zs, (p, q, r, s))


@inner
def _subtract(out: Floats, at: int, s: tuple[float, ...], a: tuple[Lanes, ...]) -> None:
    less = read(out, at, STRIDE) - s[0] * a[0] - s[1] * a[1] - s[2] * a[2] - s[3] * a[3]
    write(out, at, STRIDE, less)
