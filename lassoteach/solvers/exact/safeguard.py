"""Whether a step may have raised the objective, judged by its slope at the step's two ends.

A difference of two objectives would lose its digits near the optimum; slopes keep theirs.
"""

from typing import Any

import numpy as np

from lassoteach.solvers.exact.native.compiled import inner

LONG_STEP = 1.0  # in eta, over which the curvature of a deviance changes at most e-fold
OVERSHOOT = 0.7  # so a shorter step gains if it ends on a rise below this share of its first fall


@inner
def may_harm(first: Any, last: Any, length: Any, noise: Any) -> Any:
    """1 if it may, and otherwise 0. This takes numbers, or lanes.

    The objective is convex, so a step of any length gains if it ends still falling.
    """
    allowed = noise - OVERSHOOT * np.minimum(first, 0) * (LONG_STEP > length)  # noqa: SIM300
    return 1 - (allowed > last)
