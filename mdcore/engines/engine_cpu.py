"""The CPU engine: the compiled loop, with a thread for each rule or each part of a large table."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from mdcore._util.checks import Array
from mdcore.engines import general_loop, kernel, split
from mdcore.objectives.problem import Problem
from mdcore.rules.mirror import UpdateRule

_WORTH_A_THREAD = 0.01  # seconds


class CpuEngine:
    """Holds z, w and the step count of each rule."""

    def __init__(self, problem: Problem, rules: Sequence[UpdateRule], w0: Array, z0: Array) -> None:
        self._problem, self._rules = problem, rules
        self.z, self.w = z0.copy(), np.tile(w0, (len(rules), 1))
        self.steps = np.zeros(len(rules), dtype=np.int64)
        self._powers = [rule.power for rule in rules]
        self.switched = np.array(
            [kernel.WARMING if r and r.warm_start else 0 for r in self._powers]
        )
        self.memory = np.zeros(
            (len(rules), general_loop.MEMORY_ROWS * (not all(self._powers)), problem.d)
        )
        # A column of zeros never moves in z, but under β ≠ p it still counts in the norm.
        used = problem.rows.any(axis=0)
        self._columns = np.arange(problem.d)
        if used.any() and all(r.psi.p == r.psi.beta for r in self._powers if r):
            self._columns = np.flatnonzero(used)
        rows = problem.rows if len(self._columns) == problem.d else problem.rows[:, self._columns]
        self._parts = split.lay_out(rows, problem.aims)
        entries = sum(map(split.entries, self._parts))
        self._seconds = 1e-9 * (100 + 0.5 * entries + 3 * problem.n + 6 * problem.d)
        self._seconds /= len(self._parts)
        if not all(self._powers):
            self._seconds = 1e-9 * (300 + problem.rows.size + 10 * problem.d + problem.d**2 / 10)
        self._threads = min(len(rules), max(1, split.CORES // len(self._parts)))

    @property
    def seconds_per_step(self) -> float:
        """A rough figure for all rules together, to size chunks by."""
        return self._seconds * len(self._rules) / self._threads

    def advance(self, stops: NDArray[np.int64], live: Sequence[int]) -> Array:
        """Step the `live` rules through `stops`. Returns w as rules × stops × d."""
        path = np.repeat(self.w[:, None, :], len(stops), axis=1)
        seconds = self._seconds * (stops[-1] - self.steps.max())
        if self._threads > 1 and seconds > _WORTH_A_THREAD:
            with ThreadPoolExecutor(self._threads) as pool:
                list(pool.map(lambda k: self._advance_one(k, stops, path[k]), live))
        else:
            for k in live:
                self._advance_one(k, stops, path[k])
        return path

    def _advance_one(self, k: int, stops: NDArray[np.int64], path: Array) -> None:
        problem, rule = self._problem, self._powers[k]
        if rule is None:
            other, own = self._rules[k], (self.z[k], self.w[k], self.memory[k])
            code = other.code(), other.potential.code()
            self.steps[k] = general_loop.take_steps(
                problem, *code, other.batch, int(self.steps[k]), stops, own, path
            )
            return
        columns, width, psi = self._columns, len(self._columns), rule.psi
        settings = kernel.Settings(
            problem.loss.code,
            psi.p,
            psi.beta,
            rule.eta,
            rule.decay,
            rule.normalized,
            problem.divisor,
        )
        state = np.zeros((4, kernel.padded(width)))
        state[0, :width], state[1, :width] = self.z[k, columns], self.w[k, columns]
        recorded = np.zeros((len(stops), state.shape[1]))
        self.steps[k], self.switched[k] = split.take_steps(
            self._parts, settings, int(self.steps[k]), int(self.switched[k]), stops, state, recorded
        )
        self.z[k, columns], self.w[k, columns] = state[:2, :width]
        path[:, columns] = recorded[:, :width]
