"""The scene, and its file format."""

import json
import math
import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import Field, ValidationError, field_serializer, field_validator, model_validator

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore._util.notation import scientific
from mdcore.data import samplers
from mdcore.flow.forward import MOST_LOG10_STEPS
from mdcore.objectives.losses import LOSSES
from mdcore.objectives.problem import Problem
from mdcore.rules.mirror import UpdateRule
from mdcore.scenes.errors import explain
from mdcore.scenes.methods import BASIC, METHODS
from mdcore.scenes.sources import Coordinate, Data, Seed, Value

VERSION = 2
_FIRST_HORIZON = 1000  # Version 2 adds those beyond it.
MOST_RUNS = 6
MOST_STEPS = 10**7
LARGEST_EXPONENT = 100.0

Exponent: TypeAlias = Annotated[float, Field(gt=1, le=LARGEST_EXPONENT)]
StepSize: TypeAlias = Annotated[float, Field(gt=0, lt=1e308)]


def _rare(default: float, **bounds: Any) -> Any:
    """A field that is stored only if it is set, which keeps links and QR codes small."""
    return Field(default=default, exclude_if=lambda value: value == default, **bounds)


class RunSpec(Value):
    """One run of a scene. Its method reads some of the fields. The scene fills in `step_size`."""

    p: Exponent = 2.0
    beta: Exponent | None = None
    method: str = "md"
    step_size: StepSize | None = None
    batch_size: int = _rare(1, ge=1, le=10**6)
    epsilon: float = _rare(1e-8, ge=0, le=1)
    ridge: float = _rare(0.05, ge=1e-6, le=1e6)

    @field_validator("method")
    @classmethod
    def _known_method(cls, method: str) -> str:
        return checks.choice("it", method, METHODS)

    @property
    def label(self) -> str:
        method = METHODS[self.method]
        parts = {
            "p": f"p = {self.p:g}",
            "beta": "" if self.beta in (None, self.p) else f"β = {self.beta:g}",
            "batch_size": f"size {self.batch_size}",
            "epsilon": f"ε = {self.epsilon:g}".replace("e-0", "e-"),
            "ridge": f"ridge {self.ridge:g}",
        }
        words = [parts[name] for name in method.fields]
        if self.method != "md":
            words.insert(len(words) if self.method in BASIC else 0, method.title)
        return ", ".join(filter(None, words))

    @property
    def is_gradient_descent(self) -> bool:
        return self.method == "md" and self.p == 2 and self.beta in (None, 2)

    @property
    def title(self) -> str:
        """`label`, which files hold, with its numbers typeset."""
        return re.sub(r"[\d.]+e[-+]\d+", lambda number: scientific(float(number[0]), 6), self.label)

    @property
    def exponent(self) -> float | None:
        """The p of the ℓp margin that it should reach, if there is one."""
        method = METHODS[self.method]
        if "epsilon" in method.fields and self.epsilon:
            return None
        return self.p if "p" in method.fields else method.p


class Start(Value):
    """w₀. Weights left out are zero. With a `seed`, they are drawn anew at each edit."""

    weights: tuple[Coordinate, ...] = ()
    seed: Seed | None = None
    scale: float = Field(default=1.0, ge=0, le=1e6)


class Scene(Value):
    """Data, runs and their shared settings.

    `create` and `edit` resolve automatic step sizes and random starts, and the scene stores
    them. Loading keeps what was stored, so a scene means the same in later releases.
    """

    version: Literal[1, 2] = (
        1  # the oldest that holds it, so that older releases read what they can
    )
    data: Data
    intercept: bool = False
    runs: tuple[RunSpec, ...] = Field(min_length=1, max_length=MOST_RUNS)
    loss: str = "exponential"
    step_size: StepSize | None = None  # None: automatic, for each run
    decay: float = Field(default=1.0, ge=0, le=1e12)
    warm_start: bool = False
    steps: int = Field(default=10_000, ge=1, le=MOST_STEPS)
    # Where the fast-forward ends. Infinite: where the direction is still.
    log10_horizon: float = Field(default=100.0, ge=0, allow_inf_nan=True)
    start: Start = Start()
    regularization_path: bool = False  # whether to solve and draw it

    @field_validator("loss")
    @classmethod
    def _known_loss(cls, loss: str) -> str:
        return checks.choice("it", loss, LOSSES)

    @field_validator("log10_horizon")
    @classmethod
    def _reachable(cls, horizon: float) -> float:
        if MOST_LOG10_STEPS < horizon < math.inf:
            raise ValueError(f"it must be at most {scientific(MOST_LOG10_STEPS)}")
        return horizon

    @field_serializer("log10_horizon", when_used="json")
    def _in_json(self, horizon: float) -> float | str:
        return horizon if horizon < math.inf else "Infinity"

    @model_validator(mode="after")
    def _start_fits(self) -> "Scene":
        if len(self.start.weights) > self.dimension:
            given = len(self.start.weights)
            raise ValueError(f"the start has {given} weights, but the model {self.dimension}")
        if self.regression and any(run.method not in BASIC for run in self.runs):
            raise ValueError("a scene with the square loss takes only MD")
        return self

    @classmethod
    def create(cls, **fields: Any) -> "Scene":
        """A resolved scene. Bad values raise a ValueError of one sentence."""
        try:
            start = Start.model_validate(fields.pop("start", Start()))
            draft = cls(**fields)
            weights = start.weights[: draft.dimension]
            if start.seed is not None:
                weights = tuple(samplers.start(draft.dimension, start.scale, start.seed).tolist())
            start = Start(weights=weights, seed=start.seed, scale=start.scale)
            runs = [run.model_copy(update={"step_size": draft.step_size}) for run in draft.runs]
            version = 1 if draft.log10_horizon <= _FIRST_HORIZON else 2
            draft = draft.model_copy(
                update={"version": version, "start": start, "runs": tuple(runs)}
            )
        except ValidationError as error:
            raise ValueError(explain(error)) from error
        if draft.problem is None:
            return draft
        steps = [rule.resolve(draft.problem, draft.w0).eta for rule in draft.rules]
        runs = [r.model_copy(update={"step_size": s}) for r, s in zip(runs, steps, strict=True)]
        return draft.model_copy(update={"runs": tuple(runs)})

    def edit(self, **changes: Any) -> "Scene":
        """This scene with some fields changed, resolved anew."""
        return self.create(**{name: getattr(self, name) for name in Scene.model_fields} | changes)

    @property
    def dimension(self) -> int:
        """The number of weights."""
        return self.data.dimension + self.intercept

    @property
    def weight_names(self) -> tuple[str, ...]:
        return self.data.feature_names + ("intercept",) * self.intercept

    @property
    def regression(self) -> bool:
        return LOSSES[self.loss].regression

    @property
    def target_key(self) -> tuple[object, ...]:
        """Scenes with equal keys have equal targets."""
        return self.data, self.intercept, self.start if self.regression else None

    @cached_property
    def problem(self) -> Problem | None:
        """The data as the runs see it, or None if there are no points."""
        X, y = self.data.arrays()
        if self.intercept:
            X = np.column_stack([X, np.ones(len(X))])
        return Problem(X, y, self.loss) if len(X) else None

    @property
    def w0(self) -> Array:
        given = np.array(self.start.weights, dtype=np.float64)
        return np.pad(given, (0, self.dimension - len(given)))

    @property
    def rules(self) -> list[UpdateRule]:
        rules: list[Any] = [METHODS[run.method].build(run, self) for run in self.runs]
        sizes = (run.step_size or self.step_size for run in self.runs)
        return [replace(rule, step_size=size) for rule, size in zip(rules, sizes, strict=True)]

    def to_json(self) -> str:
        return self.model_dump_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> "Scene":
        """Read what `to_json` wrote, in this release or an earlier one."""
        try:
            scene = cls.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            if any(problem["loc"] == ("version",) for problem in error.errors()):
                raise ValueError(
                    f"This scene has version {json.loads(text)['version']!r:.20}, and this release "
                    f"reads up to {VERSION}. Upgrade Mirror Lab."
                ) from None
            cause = "it is not JSON." if first["type"] == "json_invalid" else explain(error)
            raise ValueError(f"This is not a valid scene: {cause}") from None
        _ = scene.problem, scene.rules  # What cannot be run is refused here, and not later.
        return scene

    @classmethod
    def load(cls, path: str | Path) -> "Scene":
        return cls.from_json(Path(path).read_text(encoding="utf-8-sig"))

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.to_json(), encoding="utf-8")
