"""A short run of accelerated gradient descent on log L, which shows how thin the margin is.

Its k steps see as far as k²/8 plain ones. Step sizes and solvers use it. No run starts from it.
"""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from mdcore._util.checks import Array
from mdcore._util.compiling import compiled
from mdcore._util.pieces import Code
from mdcore.geometry.entrywise import Entrywise
from mdcore.models.model import BACKWARD, FORWARD
from mdcore.objectives.problem import Problem

_WORK, _MOST_STEPS = 2e7, 10**4  # entries of X times steps
_ENDS = 60.0  # at this margin
_forward, _backward = FORWARD.call, BACKWARD.call


class Trial(NamedTuple):
    """Recorded after each further eighth of its steps."""

    path: Array
    log_loss: Array  # of the exponential loss
    worst: Array  # the least soft margin


_known: WeakKeyDictionary[Problem, Trial] = WeakKeyDictionary()


def trial(problem: Problem) -> Trial:
    if problem not in _known:
        steps = np.clip(_WORK / problem.X.size, 30, _MOST_STEPS)
        _known[problem] = longer_trial(problem, int(steps))
    return _known[problem]


def longer_trial(problem: Problem, steps: int) -> Trial:
    radius, (forward, backward) = problem.radius(Entrywise(2)), problem.passes
    passes = FORWARD.addressed(forward), BACKWARD.addressed(backward)
    shares = problem.shares if len(problem.shares) else np.ones(problem.n)
    data = problem.X, problem.labels, shares
    room = np.zeros((problem.n, problem.model.room))
    return Trial(*_accelerate(*passes, *data, room, problem.size, radius, steps))


@compiled
def _accelerate(
    forward: Code,
    backward: Code,
    X: Array,
    labels: Array,
    shares: Array,
    room: Array,
    size: int,
    radius: float,
    steps: int,
) -> tuple[Array, Array, Array]:
    """The rule of `DualMomentum`."""
    n, w, momentum, g = len(X), np.zeros(size), np.zeros(size), np.zeros(size)
    batch, margins, pulls = np.arange(n), np.zeros(n), np.zeros(n)
    path, log_loss, worst, kept, due = np.zeros((80, size)), np.zeros(80), np.zeros(80), 0, 0
    for t in range(steps + 1):
        _forward(forward.function, (forward.numbers, X, labels, batch, w, room, margins))
        least, total = math.inf, 0.0
        for i in range(n):
            least = min(least, margins[i])
        for i in range(n):
            pulls[i] = shares[i] * math.exp(least - margins[i])
            total += pulls[i]
        if t >= due or t == steps:
            log_loss[kept], worst[kept] = math.log(total / n) - least, least
            for j in range(size):
                path[kept, j] = w[j]
            kept, due = kept + 1, t + 1 + t // 8
            if least > _ENDS:
                break
        _backward(backward.function, (backward.numbers, X, labels, batch, w, room, pulls, g))
        for j in range(size):
            move = g[j] / (total * radius) / radius
            momentum[j] = t / (t + 1) * (momentum[j] + move)
            w[j] += momentum[j] + move
    return path[:kept], log_loss[:kept], worst[:kept]
