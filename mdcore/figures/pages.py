"""The figures of the pages that classify a scene."""

from mdcore.figures import compare, high, leaning, plane
from mdcore.figures.payload import Stage
from mdcore.figures.stage import classification
from mdcore.scenes.results import Results


def playground(results: Results) -> Stage:
    return classification(results, [plane.board(results), plane.weight_space(results)])


def high_dimensions(results: Results) -> Stage:
    pictures = [high.weights(results), high.projection(results), high.norm_table(results)]
    return classification(results, [*pictures, *leaning.panels(results)])


def comparison(results: Results) -> Stage:
    return compare.compare(results, [high.weights(results)])
