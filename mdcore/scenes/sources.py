"""The data of a scene: drawn points, a sampler's arguments, or a whole table."""

from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from mdcore.checks import Array
from mdcore.data import samplers

MOST_POINTS = 2_000  # that can be drawn or edited

Seed: TypeAlias = Annotated[int, Field(ge=0, lt=2**32)]
Name: TypeAlias = Annotated[str, Field(max_length=200)]
Coordinate: TypeAlias = Annotated[float, Field(ge=-1e12, le=1e12)]


class Value(BaseModel):
    """Immutable, with no unknown fields and no NaN."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )


class Source(Value):
    def arrays(self) -> tuple[Array, Array]:
        """X and y, without an intercept."""
        raise NotImplementedError

    @property
    def dimension(self) -> int:
        return 2

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(f"x{j + 1}" for j in range(self.dimension))

    @property
    def class_names(self) -> tuple[str, str]:
        return "+1", "−1"


class Points(Source):
    """Points in the plane, each (x1, x2, label)."""

    kind: Literal["points"] = "points"
    points: tuple[tuple[Coordinate, Coordinate, Literal[1, -1]], ...] = Field(
        default=(), max_length=MOST_POINTS
    )
    features: tuple[Name, Name] = ("x1", "x2")
    classes: tuple[Name, Name] = ("+1", "−1")

    @classmethod
    def of(cls, X: Array, y: Array, **names: object) -> "Points":
        points = [(*row, int(label)) for row, label in zip(X.tolist(), y, strict=True)]
        return cls.model_validate({"points": points, **names})

    def arrays(self) -> tuple[Array, Array]:
        table = np.array(self.points, dtype=np.float64).reshape(-1, 3)
        return table[:, :2], table[:, 2]

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.features

    @property
    def class_names(self) -> tuple[str, str]:
        return self.classes


class PlaneSample(Source):
    kind: Literal["plane"] = "plane"
    version: Literal[1] = 1
    n: int = Field(default=20, ge=1, le=MOST_POINTS)
    margin: float = Field(default=0.5, ge=-1, le=3)
    shape: Literal["clouds", "stripes", "uniform"] = "clouds"
    seed: Seed = 0

    def arrays(self) -> tuple[Array, Array]:
        return samplers.plane(self.n, self.margin, self.shape, self.seed)


class PaperPlane(Source):
    kind: Literal["paper_plane"] = "paper_plane"
    version: Literal[1] = 1
    seed: Seed = 0

    def arrays(self) -> tuple[Array, Array]:
        return samplers.paper_plane(self.seed)


Data: TypeAlias = Annotated[Points | PlaneSample | PaperPlane, Field(discriminator="kind")]
