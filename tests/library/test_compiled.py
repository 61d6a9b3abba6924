"""The exact solver's machine code: its arithmetic, its use of memory, and its cache."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from numba import njit
from numpy.testing import assert_allclose

import lassoteach as lt
from lassoteach.solvers import COMPILING
from lassoteach.solvers.exact.factors.newton import solve
from lassoteach.solvers.exact.gradients.newton import descend
from lassoteach.solvers.exact.native.lanes import STRIDE
from lassoteach.solvers.exact.native.memory import read, write

pytestmark = pytest.mark.filterwarnings("ignore::lassoteach.GridWarning")


def test_exp_is_as_accurate_as_its_argument_and_stops_at_the_end():
    @njit
    def exp(x, count):
        for i in range(0, count, STRIDE):
            write(x, i, count - i, np.exp(read(x, i, count - i)))

    x = np.append(np.linspace(-300, 300, 10_001), np.linspace(-1, 1, 1_000))
    exp(found := np.append(x, [np.nan, 7]), len(x) + 1)
    assert np.all(abs(found[:-2] / np.exp(x) - 1) <= 2 * np.finfo(float).eps * (1 + abs(x)))
    assert np.isnan(found[-2])
    assert found[-1] == 7


def test_no_way_of_storing_the_data_changes_the_fit_or_compiles_again():
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.02, (200, 600)), rng.poisson(2, 200)
    frozen, long = np.asfortranarray(X, float), scipy.sparse.csr_array(X)
    frozen.flags.writeable = False
    long.indices, long.indptr = long.indices.astype(np.int64), long.indptr.astype(np.int64)
    options = {"family": "poisson", "n_lambdas": 5, "lambda_min_ratio": 0.3}
    wanted = lt.lasso_path(X, y, **options).deviance
    for stored in frozen, long, X.astype(np.float32):
        strided = np.repeat(y, 2).astype(float)[::2]
        assert_allclose(lt.lasso_path(stored, strided, **options).deviance, wanted)
    lt.cv_lasso(frozen[:, :9], y, seed=1)
    assert len(solve.signatures) == len(descend.signatures) == 1


def run(script, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "TQDM_DISABLE"} | variables
    command, here = [sys.executable, "-c", script], Path(__file__).parent
    done = subprocess.run(command, env=environment, cwd=here, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_importing_the_library_does_not_import_numba():
    run("import sys, lassoteach; assert 'numba' not in sys.modules")


def fit_awkward_shapes():
    """Sizes on each side of the solver's blocks, by every route."""
    rng = np.random.default_rng(0)
    for n, p, filled in (9, 1, 1), (13, 5, 1), (33, 130, 1), (331, 90, 1), (161, 701, 0.02):
        X = rng.normal(size=(n, p)) * (rng.random((n, p)) < filled)
        y = np.arange(n) % 2
        for family in "gaussian", "binomial", "poisson":
            for l1_ratio, folds in (1, 4), (0.5, 9), (0, 3):
                options = {"family": family, "l1_ratio": l1_ratio, "n_lambdas": 6}
                cv = lt.cv_lasso(X, y, folds=np.arange(n) * folds // n, **options)
                assert cv.path.kkt_violation(X, y).max() < 1e-6
    sys.modules["lassoteach.solvers.exact.routes"].MOST_PRODUCTS = 30  # sparse, with factors
    assert lt.lasso_path(X, y, family="poisson").kkt_violation(X, y).max() < 1e-6


def test_on_a_plain_processor_it_compiles_once_and_stays_within_its_arrays(tmp_path):
    script = "import test_compiled; test_compiled.fit_awkward_shapes()"
    variables = {
        "NUMBA_CACHE_DIR": str(tmp_path),
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_BOUNDSCHECK": "1",
    }
    assert run(script, **variables).count(COMPILING) == 2  # once for each route
    assert COMPILING not in run(script, **variables)
    beyond = (
        "import numba, numpy; from lassoteach.solvers.exact.native.memory import read, write\n"
        "numba.njit(lambda x: write(x, 2, 2, read(x, 0, 2)))(numpy.zeros(3))"
    )
    with pytest.raises(AssertionError, match="IndexError"):
        run(beyond, **variables)
