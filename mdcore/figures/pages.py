"""The figures of the pages that classify a scene."""

from typing import Any

from mdcore.figures import compare, high, leaning, plane
from mdcore.figures.stage import classification
from mdcore.scenes.results import Results


def playground(results: Results) -> dict[str, Any]:
    return classification(results, [plane.board(results), plane.weight_space(results)])


def high_dimensions(results: Results) -> dict[str, Any]:
    pictures = [high.weights(results), high.projection(results), high.norm_table(results)]
    return classification(results, [*pictures, *leaning.panels(results)])


def comparison(results: Results) -> dict[str, Any]:
    return compare.compare(results, [high.weights(results)])
