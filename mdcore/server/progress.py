"""A visitor's way through the lessons: the step that they are at, and their answers."""

from collections.abc import Mapping
from dataclasses import dataclass

from mdcore.lessons.course import Lesson, Step
from mdcore.server.shelf import Shelf

NO_ANSWER = ""  # A presenter reveals the answer without giving one.
_PLACE = "lessons.place"


@dataclass(frozen=True, eq=False)
class Place:
    lesson: Lesson
    index: int

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.index]

    @property
    def query(self) -> dict[str, str]:
        return {"lesson": self.lesson.name, "step": str(self.index + 1)}

    @property
    def key(self) -> str:
        return f"lessons.{self.lesson.name}.{self.index + 1}"


class Progress:
    def __init__(self, shelf: Shelf, lessons: dict[str, Lesson]) -> None:
        self._shelf, self.lessons = shelf, lessons
        self.places = [Place(one, k) for one in lessons.values() for k in range(len(one.steps))]

    def _named(self, query: Mapping[str, str]) -> Place | None:
        wanted = {name: query.get(name, first) for name, first in self.places[0].query.items()}
        return next((place for place in self.places if place.query == wanted), None)

    @property
    def place(self) -> Place:
        return self._named(self._shelf.get(_PLACE, dict[str, str], {})) or self.places[0]

    def find(self, query: Mapping[str, str]) -> bool:
        """Go to the step that a link names, if there is one."""
        if place := self._named(query):
            self._shelf.put(_PLACE, place.query)
        return place is not None

    def move(self, steps: int) -> None:
        at = self.places.index(self.place) + steps
        self.find(self.places[min(max(at, 0), len(self.places) - 1)].query)

    def answer(self, place: Place) -> str | None:
        """The option's text, so that an answer means the same after the lesson is edited."""
        given = self._shelf.get(f"{place.key}.answer", str, None)
        return given if given in (NO_ANSWER, *place.step.options) else None

    def commit(self, place: Place, option: str | None) -> None:
        if self.answer(place) is None:
            self._shelf.put(f"{place.key}.answer", option)
