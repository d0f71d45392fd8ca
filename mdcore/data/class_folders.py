"""The layout train/<class>/<image> and test/<class>/<image>."""

from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import TypeVar

import numpy as np

from mdcore.data.images import Images, Split
from mdcore.data.listing import walk

P = TypeVar("P", bound=PurePath)

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm"}
_TRAIN, _TEST = ("train", "training"), ("test", "testing", "val", "valid", "validation")
LAYOUT = "train/<class>/<image> and test/<class>/<image> (or val/)"


def sort_into_classes(
    paths: Iterable[P],
) -> tuple[tuple[str, ...], list[tuple[list[P], list[int]]]]:
    """The classes, then the training and the test files with their labels.

    The paths are relative. Letter case is ignored, and test/ is preferred to val/.
    """
    folders: dict[str, dict[str, list[P]]] = {}
    roots = set()
    for path in paths:
        parts = [part.strip().lower() for part in path.parts[:-1]]
        at = max((i for i, part in enumerate(parts[:-1]) if part in _TRAIN + _TEST), default=None)
        # "train" is also the name of a class.
        while at and parts[at - 1] in _TRAIN + _TEST:
            at -= 1
        if at is not None and path.suffix.lower() in SUFFIXES:
            roots.add("/".join(path.parts[:at]) or ".")
            folders.setdefault(parts[at], {}).setdefault(parts[at + 1], []).append(path)
    if len(roots) > 1:
        first, second, *_ = sorted(roots)
        raise ValueError(f"There are class folders in both {first} and {second}. Name one of them.")
    train, test = (
        next((folders[n] for n in names if n in folders), {}) for names in (_TRAIN, _TEST)
    )
    if not train or not test:
        missing = "test" if train else "training"
        raise ValueError(f"Found no {missing} images in class folders. Arrange them as {LAYOUT}.")
    if unknown := sorted(test.keys() - train.keys()):
        raise ValueError(f"The test class {unknown[0]!r} has no training images. Check its name.")
    if len(train) < 2:
        raise ValueError("There is only one class folder, and training needs two or more.")
    classes = tuple(sorted(train))
    splits = []
    for split in (train, test):
        pairs = [(f, label) for label, name in enumerate(classes) for f in split.get(name, [])]
        splits.append(([file for file, _ in pairs], [label for _, label in pairs]))
    return classes, splits


def list_streamed(dataset: str, folder: Path) -> Images:
    """The images stay on disk."""
    if not folder.is_dir():
        raise ValueError(f"{dataset} streams from a folder with {LAYOUT}, and {folder} is none.")
    classes, splits = sort_into_classes(path.relative_to(folder) for path in walk(folder))
    train, test = (
        Split(np.array([str(folder / file) for file in files], object), np.array(labels, np.int64))
        for files, labels in splits
    )
    return Images(dataset, classes, train, test)
