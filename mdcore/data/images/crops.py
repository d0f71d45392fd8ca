"""Square crops of image files of any size, as ImageNet's recipe takes them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from PIL import Image

from mdcore.data.images.pixels import as_seen

_CENTRE = 224 / 256  # of the shorter side


@contextmanager
def _opened(path: str) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield as_seen(image, "RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(f"Cannot read the image {path}: {error}. Replace or remove it.") from None


def _cut(
    image: Image.Image, side: int, width: float, height: float, across: float, down: float
) -> np.ndarray:
    left, top = across * (image.width - width), down * (image.height - height)
    box = (left, top, min(left + width, image.width), min(top + height, image.height))
    return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR, box))


def centre(path: str, side: int, share: float = _CENTRE) -> np.ndarray:
    with _opened(path) as image:
        length = share * min(image.size)
        return _cut(image, side, length, length, 0.5, 0.5)


def random(path: str, side: int, seed: Sequence[int]) -> np.ndarray:
    """8% to 100% of the area, with sides between 3:4 and 4:3."""
    draw = np.random.default_rng(seed).uniform
    with _opened(path) as image:
        for _ in range(10):
            area, ratio = draw(0.08, 1) * image.width * image.height, (4 / 3) ** draw(-1, 1)
            width, height = math.sqrt(area * ratio), math.sqrt(area / ratio)
            if width <= image.width and height <= image.height:
                return _cut(image, side, width, height, draw(), draw())
        return _cut(image, side, min(image.size), min(image.size), 0.5, 0.5)
