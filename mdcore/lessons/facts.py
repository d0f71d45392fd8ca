"""The numbers in a lesson's explanation, such as {{margin 1 at 1e6}}, taken from the run."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdcore.checks import Array
from mdcore.deep.comparison import recorded_studies
from mdcore.deep.results import Result
from mdcore.generalization.folds import carrying
from mdcore.linear.margin import Target
from mdcore.linear.norms import degrees_between, unit
from mdcore.linear.run import Run
from mdcore.scenes.results import Results
from mdcore.scenes.sources import TeacherSample

_PLACE = re.compile(r"\{\{(\s*[a-z][^{}\\]*)\}\}")
_FORM = re.compile(r"\s*(\w+)(?:\s+(\d+(?:\.\d+)?))?(?:\s+at\s+(end|\d+(?:e\d{1,3})?))?\s*")


class _MissingError(Exception):
    """The scene has been edited so that this number does not exist."""


@dataclass(frozen=True)
class Moment:
    """One run at one time. `line` is the angle of the visitor's own line, in degrees."""

    results: Results
    run: Run
    row: dict[str, Any]
    line: float

    @property
    def w(self) -> Array:
        return self.row["weights"]

    @property
    def target(self) -> Target:
        if (target := self.results.target(self.run)) is None:
            raise _MissingError
        return target

    def divergence_from_start(self) -> float:
        if (rule := self.run.rule.power) is None:
            raise _MissingError
        return float(rule.psi.bregman(self.w, self.run.w0))

    def teacher_error(self) -> float:
        if not isinstance(data := self.results.scene.data, TeacherSample):
            raise _MissingError
        return float(degrees_between(self.w[: data.d], data.teacher())) / 180


def normal_of(line: float, rows: Array) -> Array:
    """The unit weights of the line at that angle, facing the way that has the larger margin."""
    w = np.zeros(rows.shape[1])
    w[:2] = -math.sin(math.radians(line)), math.cos(math.radians(line))
    return w if (rows @ w).min() >= (rows @ -w).min() else -w


def _line_margin(moment: Moment) -> float:
    rows = moment.run.problem.rows
    if rows.shape[1] < 2:
        raise _MissingError
    return float((rows @ normal_of(moment.line, rows)).min())


def _vector(values: Array) -> str:
    entries = [f"{value:.3g}" for value in values[:3]] + ["…"] * (len(values) > 3)
    return "(" + ",\u00a0".join(entries).replace("-", "−") + ")"


def _loss(log_loss: float) -> str:
    decades = log_loss / math.log(10)
    return f"{10**decades:.2g}" if abs(decades) < 4 else f"about $10^{{{decades:.0f}}}$"


OF_A_RUN: dict[str, Callable[[Moment], str]] = {
    "p": lambda m: f"{m.run.rule.norm.p:g}",
    "beta": lambda m: f"{getattr(m.run.potential, 'beta', 2):g}",
    "weights": lambda m: _vector(m.w),
    "dual": lambda m: _vector(m.run.potential.mirror(m.w)),
    "start": lambda m: _vector(m.run.w0),
    "norm": lambda m: f"{m.row['norm']:.3g}",
    "loss": lambda m: _loss(m.row["log_loss"]),
    "margin": lambda m: f"{m.row['margin']:.3f}",
    "best": lambda m: f"{m.target.margin:.3f}",
    "target": lambda m: _vector(m.target.direction.round(3) + 0.0),
    "support": lambda m: f"{len(m.target.support)}",
    "off": lambda m: f"{degrees_between(m.w, m.target.direction):.1f}°",
    "gap": lambda m: f"{m.divergence_from_start():.3g}",
    "heaviest": lambda m: f"{unit(np.abs(m.w), 1).max():.0%}",
    "carrying": lambda m: f"{carrying(unit(np.abs(m.w), 1))}",
    "error": lambda m: f"{m.teacher_error():.0%}",
    "line_margin": lambda m: f"{_line_margin(m):.3f}",
}
# Of the recorded small network at one p, as means over its seeds.
OF_A_NETWORK: dict[str, tuple[Callable[[Result], Any], str]] = {
    "accuracy": (lambda result: result.test_accuracy, ".1%"),
    "median": (lambda result: result.epochs[-1].weights.median, ".2g"),
    "largest": (lambda result: result.epochs[-1].weights.max, ".2g"),
    "spread": (lambda r: r.epochs[-1].weights.max / r.epochs[-1].weights.median, ".0f"),
}


def check(text: str, runs: int) -> None:
    """Raise a ValueError for a placeholder that cannot be filled."""
    for place in _PLACE.finditer(text):
        form = _FORM.fullmatch(place[1])
        if not form or form[1] not in (*OF_A_RUN, *OF_A_NETWORK):
            names = ", ".join([*OF_A_RUN, *OF_A_NETWORK])
            raise ValueError(
                f"{place[0]} must be like {{{{margin 1 at 1e6}}}}, with one of {names}."
            )
        if form[1] in OF_A_RUN and float(form[2] or 1) not in range(1, runs + 1):
            raise ValueError(f"{place[0]} names a run that the scene does not have.")


def fill(text: str, results: Results | None, line: float = 0.0) -> str:
    def value(place: re.Match[str]) -> str:
        form = _FORM.fullmatch(place[1])
        assert form
        name, number, time = form[1], float(form[2] or 1), form[3]
        try:
            if name in OF_A_NETWORK:
                return _of_a_network(name, number)
            if results is None or number > len(results.runs):
                raise _MissingError
            return OF_A_RUN[name](_moment(results, int(number) - 1, time, line))
        except _MissingError:
            return "(none)"

    return _PLACE.sub(value, text)


def _of_a_network(name: str, p: float) -> str:
    read, form = OF_A_NETWORK[name]
    if not (found := [read(r) for r in recorded_studies()[0].runs.values() if r.settings.p == p]):
        raise _MissingError
    return format(np.mean(found), form)


def _moment(results: Results, k: int, time: str | None, line: float) -> Moment:
    """At the last recorded row up to that step. No time means the last exact step."""
    run, frame = results.runs[k], results.frames[k]
    until = math.inf if time == "end" else float(time or run.steps)
    row = np.flatnonzero(frame["step"] <= until * (1 + 1e-9))[-1]
    return Moment(results, run, {name: column[row] for name, column in frame.items()}, line)
