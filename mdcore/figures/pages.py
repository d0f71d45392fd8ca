"""The figures of the pages that classify a scene."""

from mdcore.figures import classes, compare, high, leaning, plane
from mdcore.figures.payload import Panel, Stage
from mdcore.figures.stage import classification
from mdcore.scenes.results import Results
from mdcore.scenes.sources import Digits


def playground(results: Results) -> Stage:
    space = classes.weight_space if results.scene.multiclass else plane.weight_space
    return classification(results, [plane.board(results), space(results)])


def high_dimensions(results: Results) -> Stage:
    if results.scene.multiclass:
        pictures = [*_of_each_class(results), compare.matrix(results)]
    else:
        pictures = [high.weights(results), high.projection(results), high.norm_table(results)]
    return classification(results, [*pictures, *leaning.panels(results)])


def comparison(results: Results) -> Stage:
    many = results.scene.multiclass
    return compare.compare(results, _of_each_class(results) if many else [high.weights(results)])


def _of_each_class(results: Results) -> list[Panel]:
    sizes = classes.singular_values(results)
    if isinstance(results.scene.data, Digits):
        return [classes.pictures(results), sizes | {"span": 12}]
    return [high.weights(results), sizes]
