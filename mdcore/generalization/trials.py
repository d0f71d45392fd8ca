"""One training set fitted at every p, and what many such trials say together."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from mdcore._util.checks import Array
from mdcore._util.processes import Rest, give_way, spread
from mdcore._util.progress import Report
from mdcore.engines.descent import Descent
from mdcore.geometry.power import Potential
from mdcore.models.model import Model
from mdcore.objectives.problem import Problem
from mdcore.rules.mirror import Rule
from mdcore.solvers.certificates import NotSeparableError, UncertifiedError
from mdcore.solvers.targets import margin_solver

T = TypeVar("T")
PS = (1.0, 1.1, 1.25, 1.5, 2.0, 3.0, 6.0, 10.0, math.inf)
KINDS = ("solved", "finite run")
_QUICK = 20_000  # entries of X


def name_of(p: float) -> str:
    return "∞" if p == math.inf else f"{p:g}"


def fit_every_p(X: Array, y: Array, steps: int, model: Model | None = None) -> Array:
    """Weights as KINDS × PS × parameters: the max margin, and MD with β = p and its automatic step.

    They are NaN where there is none: on data that is not separable, and for MD at p = 1 and ∞.
    """
    problem = Problem(X, y, model=model)
    weights = np.full((len(KINDS), len(PS), problem.size), np.nan)
    solver = margin_solver(problem, give_way, use_cvxpy=False)
    with suppress(NotSeparableError):
        for k, p in enumerate(PS):
            with suppress(UncertifiedError):
                weights[0, k] = solver.solve(p).direction.ravel()
    for k, p in enumerate(PS):
        if steps and 1 < p < math.inf:
            descent = Descent(problem, [Rule(Potential(p))])
            descent.advance(steps, should_stop=give_way)
            if (run := descent.runs()[0]).status == "finished":
                weights[1, k] = run.weights.ravel()
    return weights


class Sweep(dict[int, T]):
    """The trials that have finished, by their number. Another thread may read it meanwhile."""

    def __init__(self, trials: Sequence[Callable[[], T]], entries: int) -> None:
        self.trials, self._quick = trials, entries <= _QUICK

    def run(self, report: Report = lambda share: None, rest: Rest | None = None) -> "Sweep[T]":
        """Do the trials that are missing. `spread` says what `rest` is."""
        if self._quick and not self:  # Something to show while the processes start.
            self[0] = self.trials[0]()
        missing = [k for k in range(len(self.trials)) if k not in self]
        jobs = [self.trials[k] for k in missing]
        for k, result in spread(jobs, lambda: report(len(self) / len(self.trials)), rest):
            self[missing[k]] = result
        return self

    def snapshot(self) -> "Sweep[T]":
        """A copy, which does not grow while it is read."""
        copy = Sweep(self.trials, 0)
        copy.update(self.copy())
        return copy

    def finished(self) -> list[T]:
        return [result for _, result in sorted(self.copy().items(), key=lambda item: item[0])]


@dataclass(frozen=True, eq=False)
class Summary:
    """The error at each of PS, over the trials that have it at every p that any trial has."""

    mean: Array
    margin: Array  # half the width of the mean's 95% interval
    trials: int
    tied: tuple[float, ...]  # the best p first, then those within the noise of it

    @classmethod
    def of(cls, errors: Array, overlap: float = 0.0) -> "Summary":
        """`errors` is trials × PS. Folds share their data: `overlap` is then test ÷ training rows.

        Ties are paired t-tests at 95% against the best, with Nadeau and Bengio's (2003) variance.
        """
        from scipy.special import stdtrit

        known = np.count_nonzero(~np.isnan(errors), axis=0) > 0
        errors = errors[~np.isnan(errors[:, known]).any(axis=1) & known.any()]
        if not (count := len(errors)):
            return cls(np.full(len(PS), np.nan), np.full(len(PS), np.nan), 0, ())

        def margin(values: Array) -> Array:
            if count < 2:
                return np.full(len(PS), np.nan)
            deviation = values.std(axis=0, ddof=1) * math.sqrt(1 / count + overlap)
            return stdtrit(count - 1, 0.975) * deviation

        mean = errors.mean(axis=0)
        best = int(np.nanargmin(mean))
        worse = mean - mean[best] > margin(errors - errors[:, [best]]) + 1e-9
        others = [p for k, p in enumerate(PS) if known[k] and not worse[k] and k != best]
        return cls(mean, margin(errors), count, (PS[best], *others))

    @property
    def others(self) -> str:
        """The p within the noise of the best, such as "1.1–1.5, 10"."""
        places = [PS.index(p) for p in self.tied[1:]]
        runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
        ends = (
            dict.fromkeys(name_of(PS[k]) for k in (run[0], run[-1])) for run in runs if len(run)
        )
        return ", ".join("–".join(names) for names in ends)

    def verdict(self) -> str:
        if self.trials < 2:
            return "Too few results to compare."
        if len(self.tied) == np.count_nonzero(~np.isnan(self.mean)):
            return "All differences between the values of p are within the noise."
        best = f"p = {name_of(self.tied[0])} is best"
        if len(self.tied) == 1:
            return f"{best}, by more than the noise."
        return f"{best}, but its lead over p = {self.others} is within the noise."


def rows_of(summaries: Sequence[Summary], accuracy: bool = False) -> list[dict[str, object]]:
    """For CSV and JSON. `accuracy` adds that column, for the tables whose chart shows it."""
    return [
        {
            "kind": kind,
            "p": name_of(p).replace("∞", "inf"),
            **({"accuracy": 1 - float(summary.mean[k])} if accuracy else {}),
            "error": float(summary.mean[k]),
            "margin_95": float(summary.margin[k]) if summary.trials > 1 else None,
            "trials": summary.trials,
            "within_noise_of_best": p in summary.tied,
        }
        for kind, summary in zip(KINDS, summaries, strict=False)
        for k, p in enumerate(PS)
        if not np.isnan(summary.mean[k])
    ]
