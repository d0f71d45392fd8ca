"""The data of a scene: drawn points, a sampler's arguments, or a whole table."""

from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from mdcore._util.checks import Array
from mdcore._util.notation import shortened
from mdcore.data import samplers
from mdcore.data.tables.sheet import MOST_COLUMNS, MOST_ROWS, check_size

if TYPE_CHECKING:
    from mdcore.data.tables.reader import Table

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


class Sized(Source):
    n: int = Field(ge=1, le=MOST_ROWS)
    d: int = Field(ge=1, le=MOST_COLUMNS)

    @model_validator(mode="after")
    def _within_limits(self) -> "Sized":
        check_size(self.n, self.d)
        return self

    @property
    def dimension(self) -> int:
        return self.d


class SparseSample(Sized):
    kind: Literal["sparse"] = "sparse"
    version: Literal[1] = 1
    nonzeros: int = Field(ge=1, le=MOST_COLUMNS)  # in each row, at most
    seed: Seed = 0

    @model_validator(mode="after")
    def _few_draws(self) -> "SparseSample":
        check_size(self.n, self.nonzeros)
        return self

    def arrays(self) -> tuple[Array, Array]:
        return samplers.sparse_rows(self.n, self.d, self.nonzeros, self.seed)


class TeacherSample(Sized):
    """Gaussian features. The labels are a planted teacher's responses, or their signs."""

    kind: Literal["teacher"] = "teacher"
    version: Literal[1] = 1
    planted: int | None = Field(default=None, ge=1)  # the teacher's nonzeros; None: all
    seed: Seed = 0
    signs: bool = True

    def arrays(self) -> tuple[Array, Array]:
        X, response = samplers.teacher(self.n, self.d, self.planted or self.d, self.seed)
        return X, np.where(response < 0, -1.0, 1.0) if self.signs else response

    def teacher(self) -> Array:
        return samplers.teacher_signs(self.n, self.d, self.planted or self.d, self.seed)


class TableData(Sized):
    """A table's numbers, as little-endian float64 in row order."""

    kind: Literal["table"] = "table"
    X: bytes = Field(repr=False)
    y: bytes = Field(repr=False)
    features: tuple[Name, ...] = Field(repr=False)
    classes: tuple[Name, Name] = ("+1", "−1")

    @model_validator(mode="after")
    def _consistent(self) -> "TableData":
        if (len(self.X), len(self.y), len(self.features)) != (
            8 * self.n * self.d,
            8 * self.n,
            self.d,
        ):
            raise ValueError("X, y and the features do not match the table's size")
        return self

    @classmethod
    def of(cls, X: Array, y: Array, **names: object) -> "TableData":
        numbers = {"X": X.astype("<f8").tobytes(), "y": y.astype("<f8").tobytes()}
        return cls.model_validate({"n": len(X), "d": X.shape[1], **numbers, **names})

    def arrays(self) -> tuple[Array, Array]:
        return np.frombuffer(self.X, "<f8").reshape(self.n, self.d), np.frombuffer(self.y, "<f8")

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.features

    @property
    def class_names(self) -> tuple[str, str]:
        return self.classes


def from_arrays(X: Array, y: Array, labels: bool, **names: object) -> Points | TableData:
    """Points that can be dragged where the data allows it, else its numbers."""
    if labels and X.shape[1] == 2 and len(X) <= MOST_POINTS and np.abs(X).max() <= 1e12:
        return Points.of(X, y, **names)
    return TableData.of(X, y, **names)


def from_table(table: "Table") -> Points | TableData:
    names: dict[str, object] = {"features": table.features}
    if table.classes:
        names["classes"] = [shortened(name, 200) for name in table.classes]
    return from_arrays(table.X, table.y, bool(table.classes), **names)


Data: TypeAlias = Annotated[
    Points | PlaneSample | PaperPlane | SparseSample | TeacherSample | TableData,
    Field(discriminator="kind"),
]
