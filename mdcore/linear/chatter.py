"""The chatter of exact steps at large p, measured so that the flow can allow for it.

A weight whose z is near 0 flips about at every step, since |z|^(1/(p−1)) is vertical there. The
loss's slope is convex, so the flipping pulls harder than its mean would. A flow that ignores this
drifts from the exact z by up to 3e-2 on the paper's 100-dimensional data at p = 10.
"""

import numpy as np

from mdcore.checks import Array
from mdcore.linear.engine_cpu import CpuEngine
from mdcore.linear.losses import LOGISTIC
from mdcore.linear.run import Run

BURST = 512  # exact steps, of which the first quarter only lets the chatter build up


def chatter(run: Run, z: Array, w: Array) -> tuple[Array, float]:
    """Take a burst of exact steps from here.

    Returns how to shift each margin for the flow to feel the burst's mean pull, and the largest
    change of z in one of its steps, relative to z.
    """
    path = CpuEngine(run.problem, [run.rule], w, z[None]).advance(
        np.arange(BURST // 4, BURST), [0]
    )[0]
    margins, time = path @ run.problem.rows.T, np.linspace(-1, 1, len(path))
    wobble = margins - margins.mean(axis=0) - np.outer(time, time @ margins / (time @ time))
    offsets = -np.log(np.exp(-np.clip(wobble, -5, 5)).mean(axis=0))
    if run.problem.loss.code == LOGISTIC:
        offsets *= np.tanh(margins.mean(axis=0) / 2)
    with np.errstate(over="ignore", invalid="ignore"):
        jump = np.abs(np.diff(run.potential.mirror(path[-16:]), axis=0)).max() / np.abs(z).max()
    return offsets, float(jump)
