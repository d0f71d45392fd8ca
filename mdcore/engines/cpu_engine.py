"""The CPU engine: the compiled loops, with a thread for each rule or each part of a large table."""

import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from mdcore._util.checks import Array
from mdcore._util.cores import core_count
from mdcore._util.vectors import aligned
from mdcore.engines import general_loop, kernel
from mdcore.engines.crew import crew_for, helping, parts_for
from mdcore.engines.rows import lay_out
from mdcore.objectives.problem import Problem
from mdcore.rules.rule import UpdateRule

_WORTH_A_THREAD = 0.01  # seconds
_PYTHON_STEP = 2e-5  # seconds


class CpuEngine:
    """Holds z, w and the step count of each rule."""

    def __init__(self, problem: Problem, rules: Sequence[UpdateRule], w0: Array, z0: Array) -> None:
        self._problem, self._rules = problem, rules
        self.z, self.w = z0.copy(), w0.copy()
        self.steps = np.zeros(len(rules), dtype=np.int64)
        self.memory = [rule.memory(start) for rule, start in zip(rules, w0, strict=True)]
        self._powers = [rule.power if problem.model.linear else None for rule in rules]
        self.switched = np.array(
            [kernel.WARMING if r and r.warm_start else 0 for r in self._powers]
        )
        self._pieces = {
            k: general_loop.Pieces.of(problem, rule)
            for k, rule in enumerate(rules)
            if not self._powers[k]
        }
        self._seconds, self._threads = 0.0, min(len(rules), core_count())
        if any(self._powers):
            self._lay_out()
        if self._pieces:
            size = w0.shape[1]
            work = (problem.n * (0.1 if problem.model.classes else 1) + 10) * size
            self._seconds = 1e-9 * (300 + work + 10 * problem.n * problem.model.rivals)
            self._seconds += 1e-10 * max(
                len(code.numbers) for code in itertools.chain(*self._pieces.values())
            )
        if not all(pieces.is_compiled for pieces in self._pieces.values()):
            self._seconds += _PYTHON_STEP

    def _lay_out(self) -> None:
        """A column of zeros never moves in z, but under β ≠ p it still counts in the norm."""
        problem = self._problem
        used = problem.rows.any(axis=0)
        self._columns = np.arange(problem.d)
        if used.any() and all(r.psi.p == r.psi.beta for r in self._powers if r):
            self._columns = np.flatnonzero(used)
        rows = problem.rows if len(self._columns) == problem.d else problem.rows[:, self._columns]
        self._rows = lay_out(rows, problem.aims, problem.shares)
        parts = parts_for(self._rows)
        self._seconds = 1e-9 * (100 + 0.3 * self._rows.work + 3 * problem.n + 6 * problem.d) / parts
        self._threads = min(self._threads, max(1, core_count() // parts))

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
            own, step = (self.z[k], self.w[k], self.memory[k]), int(self.steps[k])
            self.steps[k] = general_loop.take_steps(
                problem, self._rules[k], self._pieces[k], step, stops, own, path
            )
            return
        columns, width, psi = self._columns, len(self._columns), rule.psi
        settings = kernel.Settings(
            problem.loss.code(),
            psi.p,
            psi.beta,
            rule.eta,
            rule.decay,
            rule.normalized,
            problem.divisor,
        )
        state = aligned(4, self._rows.width)
        state[0, :width], state[1, :width] = self.z[k, columns], self.w[k, columns]
        recorded = np.zeros((len(stops), state.shape[1]))
        place, crew = (int(self.steps[k]), int(self.switched[k])), crew_for(self._rows)
        with helping(crew, partial(kernel.watch, self._rows, settings.loss, state[1], crew)):
            self.steps[k], self.switched[k] = kernel.take_steps(
                self._rows, settings, *place, stops, state, crew, recorded
            )
        self.z[k, columns], self.w[k, columns] = state[:2, :width]
        path[:, columns] = recorded[:, :width]
