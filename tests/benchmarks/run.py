"""Time the library beside R's cv.glmnet, and then everything else that users call.

    uv run python tests/benchmarks/run.py [WORD ...]

It needs Rscript, with glmnet, on PATH. Words pick workloads by group or name; a run without any
rewrites the CSV files in this folder, which the book's speed page shows.
"""

import multiprocessing
import os
import platform
import sys
import warnings
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from glmnet import run_glmnet
from llvmlite.binding import get_host_cpu_features
from other_calls import time_other_calls
from threadpoolctl import threadpool_info, threadpool_limits
from timing import best_time, peak_megabytes
from workloads import GROUPS

import lassoteach as lt

HERE = Path(__file__).parent
HAS_AVX512 = get_host_cpu_features().get("avx512f", False)
WITHOUT_AVX512 = {
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
}
TIGHT = 1e-15  # the thresh at which glmnet comes near the library's accuracy

warnings.simplefilter("ignore", lt.GridWarning)


def our_call(X, y, family, relaxed=False, adaptive=False, **options):
    function = lt.cv_relaxed if relaxed else lt.cv_lasso
    options |= {"penalty_factor": lt.adaptive_factors} if adaptive else {}
    folds = lt.random_folds(len(y), 10, seed=1)
    return lambda: function(X, y, family=family, folds=folds, progress=False, **options)


def time_by_name(group, name):
    *data, options = GROUPS[group][name]()
    (ours := our_call(*data, **options))()  # which may have to compile
    return best_time(ours)


def compare(group, name, plainer_processor):
    X, y, family, options = GROUPS[group][name]()
    ours, folds = our_call(X, y, family, **options), lt.random_folds(len(y), 10, seed=1)
    row = {"kkt": ours().path.kkt_violation(X, y).max(), "lassoteach": best_time(ours)}
    with threadpool_limits(1):
        row["one_thread"] = best_time(ours)
    row["glmnet"], fit, versions = run_glmnet(X, y, family, folds, **options)
    if not options:
        row["glmnet_kkt"] = lt.kkt_violation(X, y, *fit, family=family).max()
        row["no_avx512"] = (
            plainer_processor.apply(time_by_name, (group, name)) if HAS_AVX512 else np.nan
        )
    if group.startswith("sparse"):
        row["tight"], fit, _ = run_glmnet(X, y, family, folds, thresh=TIGHT)
        row["tight_kkt"] = lt.kkt_violation(X, y, *fit, family=family).max() if fit else np.nan
    row["stored_MB"] = X.size * 8 / 1e6
    return row | {"peak_MB": peak_megabytes(ours)}, versions


def describe_machine(r_versions):
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    blas = next(pool for pool in threadpool_info() if pool["user_api"] == "blas")
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "numba"))
    return (
        f"{models[0] if models else platform.processor()}, {os.cpu_count()} cores, "
        f"{'with' if HAS_AVX512 else 'without'} AVX-512\n"
        f"Python {platform.python_version()}, {packages}\n"
        f"{blas['internal_api']} {blas['version']}, {blas.get('architecture')} kernels\n"
        f"{r_versions}\n"
    )


def main(words):
    with patch.dict(os.environ, WITHOUT_AVX512):
        plainer_processor = multiprocessing.get_context("spawn").Pool(1)
    rows = []
    with plainer_processor:
        for group, workloads in GROUPS.items():
            for name in (n for n in workloads if all(word in f"{group} {n}" for word in words)):
                result, r_versions = compare(group, name, plainer_processor)
                rows.append({"workload": name, "group": group, **result})
                shown = {"ratio": result["glmnet"] / result["lassoteach"], **result}
                print(name, *(f"{key}={value:.3g}" for key, value in shown.items()), flush=True)
    if not words:
        pd.DataFrame(rows).to_csv(HERE / "cv_lasso.csv", index=False, float_format="%.4g")
        (HERE / "machine.txt").write_text(describe_machine(r_versions))
        time_other_calls().to_csv(HERE / "other_calls.csv", index=False, float_format="%.3g")


if __name__ == "__main__":
    main(sys.argv[1:])
