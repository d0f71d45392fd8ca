"""Exact steps of mirror descent: one rule or many, at once or in chunks."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore.engines import devices
from mdcore.engines.kernel import WARMING
from mdcore.engines.run import Run, Status, Trace
from mdcore.geometry.potentials import MirrorMap, Potential
from mdcore.objectives.problem import Problem
from mdcore.rules.mirror import Rule, UpdateRule

ROWS_PER_DECADE = 25
_RECORDED = np.unique(np.round(np.logspace(0, 16, 16 * ROWS_PER_DECADE + 1)).astype(np.int64))
_CHUNK_SECONDS = 0.1


class Descent:
    """Rules advancing together from one start. How the steps are chunked changes no digit.

    >>> descent = Descent(Problem([[0.5, 1.5]], [1]), [Rule(Potential(3))])
    >>> descent.advance(100)
    >>> descent.advance(1000)
    >>> descent.runs()[0].steps
    1000
    """

    def __init__(
        self,
        problem: Problem,
        rules: Sequence[UpdateRule],
        w0: ArrayLike | None = None,
        device: str = "cpu",
    ) -> None:
        if not rules:
            raise ValueError("Give at least one rule to run.")
        self.problem, self.w0 = problem, problem.start(w0)
        self.rules = [rule.resolve(problem, self.w0) for rule in rules]
        self.step = 0
        z0 = np.array([_mirror_of_start(rule.potential, self.w0) for rule in self.rules])
        if device == "auto" and not all(rule.power for rule in self.rules):
            device = "cpu"
        self.device = devices.choose(device, problem, len(rules))
        self._engine = devices.engine(self.device, problem, self.rules, self.w0, z0)
        self._traces: list[list[Trace]] = [[] for _ in rules]
        self._unmeasured: list[list[tuple[int, Array]]] = [[] for _ in rules]

    @classmethod
    def resume(cls, run: Run) -> "Descent":
        """Take up a run at its last exact step, on the CPU."""
        if run.trace.step[-1] != run.steps:
            raise ValueError("A fast-forwarded run cannot take further exact steps.")
        descent = cls(run.problem, [run.rule], run.w0)
        engine = descent._engine
        engine.z[0], engine.w[0], engine.steps[0] = run.dual, run.weights, run.steps
        engine.switched[0] = WARMING if run.warm_steps is None else run.warm_steps
        if run.memory is not None:
            engine.memory[0] = run.memory
        descent.step = run.steps
        descent._traces[0].append(run.trace[np.isin(run.trace.step, _RECORDED)])
        return descent

    @property
    def chunk(self) -> int:
        """About a tenth of a second's worth of steps."""
        return max(1, int(_CHUNK_SECONDS / self._engine.seconds_per_step))

    def advance(
        self,
        until: int,
        *,
        progress: Callable[[int], object] | None = None,
        should_stop: Callable[[], bool] | None = None,
    ) -> None:
        """Go on to step `until`. Between chunks, report the step and ask whether to stop."""
        until = checks.count("steps", until)
        while self.step < until and not (should_stop and should_stop()):
            live = np.flatnonzero(self._engine.steps == self.step).tolist()
            end = min(until, self.step + self.chunk) if live else until
            if live:
                self._take_chunk(end, live)
            self.step = end
            if progress:
                progress(end)

    def _take_chunk(self, end: int, live: list[int]) -> None:
        recorded = _RECORDED[(self.step < _RECORDED) & (end >= _RECORDED)]
        path = self._engine.advance(np.union1d(recorded, [end]), live)
        for k in live:
            reached = recorded[recorded <= self._engine.steps[k]]
            self._unmeasured[k] += zip(
                reached.tolist(), path[k, : len(reached)].copy(), strict=True
            )

    def runs(self, *, stopped: bool = False) -> list[Run]:
        """Each rule's run so far. `stopped` marks them as cut short."""
        return [self._run(k, stopped) for k in range(len(self.rules))]

    def _run(self, k: int, stopped: bool) -> Run:
        engine, rule, parts = self._engine, self.rules[k], self._traces[k]
        if waiting := self._unmeasured[k]:
            # Only now, since BLAS's threads would go on spinning in the way of the loop's own.
            at, weights = zip(*waiting, strict=True)
            parts.append(Trace.at_steps(self.problem, at, np.array(weights)))
            waiting.clear()
        steps = int(engine.steps[k])
        if steps not in _RECORDED:
            parts = [*parts, Trace.at_steps(self.problem, [steps], engine.w[k : k + 1])]
        status: Status = "finished"
        cause = ""
        if steps < self.step:
            status, cause = "diverged", _blow_up(rule, steps + 1)
        elif stopped:
            status, cause = "stopped", f"Stopped at step {steps:,}."
        switched = int(engine.switched[k]) if rule.power and rule.power.normalized else 0
        warm_steps = None if switched == WARMING else switched
        trace, dual = Trace.join(*parts), engine.z[k].copy()
        memory = None if rule.power else engine.memory[k].copy()
        return Run(
            self.problem, rule, self.w0, trace, dual, steps, status, cause, warm_steps, memory
        )


def _mirror_of_start(psi: MirrorMap, w0: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        z0 = psi.mirror(w0)
    if not np.isfinite(z0).all():
        what = f"β = {psi.beta:g}" if isinstance(psi, Potential) else "this potential"
        raise ValueError(f"w0 is too large for {what}: ∇ψ(w0) overflows.")
    return z0


def _blow_up(rule: UpdateRule, step: int) -> str:
    remedy = f"Lower the step size from {rule.eta:g}"
    if rule.power and rule.power.normalized and rule.power.psi.beta < 2:
        remedy += ", or raise β: below 2, N-MD's weights grow faster than √t"
    elif step == 1:
        remedy += ", or start nearer to zero"
    return f"The weights overflowed at step {step:,}. {remedy}."


def descend_many(
    X: ArrayLike,
    y: ArrayLike,
    rules: Sequence[UpdateRule],
    *,
    loss: str = "exponential",
    steps: int = 10**6,
    w0: ArrayLike | None = None,
    device: str = "cpu",
    progress: Callable[[int], object] | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> list[Run]:
    """Run several rules together from one start, and return a run for each.

    About ten times a second `progress` receives the step reached and `should_stop` is asked.
    """
    steps = checks.count("steps", steps)
    descent = Descent(Problem(X, y, loss), rules, w0, device)
    descent.advance(steps, progress=progress, should_stop=should_stop)
    return descent.runs(stopped=descent.step < steps)


def descend(
    X: ArrayLike,
    y: ArrayLike,
    psi: MirrorMap,
    method: str = "md",
    loss: str = "exponential",
    step_size: float | None = None,
    steps: int = 10**6,
    decay: float = 1.0,
    w0: ArrayLike | None = None,
    device: str = "cpu",
    *,
    warm_start: bool = False,
    batch_size: int | None = None,
    seed: int = 0,
    progress: Callable[[int], object] | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> Run:
    """Run mirror descent with the potential `psi`. `Rule` gives the updates and their settings.

    >>> run = descend([[0.5, 1.5]], [1], Potential(p=2), steps=1000)
    >>> run.status, round(float(run.weights[1] / run.weights[0]), 9)
    ('finished', 3.0)
    """
    rules = [Rule(psi, method, step_size, decay, warm_start, batch_size, seed)]
    return descend_many(
        X,
        y,
        rules,
        loss=loss,
        steps=steps,
        w0=w0,
        device=device,
        progress=progress,
        should_stop=should_stop,
    )[0]
