"""Statistics of |w|, and magnitude pruning. Biases and batch norm are left out of both."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mdcore.deep.results import BINS, Layer, Magnitudes, rounded

_KEPT = 0.995  # The histogram ends at this quantile.


def weight_layers(model: nn.Module) -> dict[str, Tensor]:
    """The weights of the convolutions and linear layers, named by kind and order."""
    found = [layer for layer in model.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
    return {
        f"{'conv' if isinstance(layer, nn.Conv2d) else 'linear'} {index}": layer.weight.detach()
        for index, layer in enumerate(found, 1)
    }


def _sizes(tensors: Iterable[Tensor]) -> NDArray[np.float32]:
    return torch.cat([tensor.flatten() for tensor in tensors]).abs().float().cpu().numpy()


def magnitudes(tensors: Iterable[Tensor], p: float) -> Magnitudes:
    sizes = np.sort(_sizes(tensors))
    count, largest = len(sizes), float(sizes[-1])
    edge = rounded(float(sizes[int(_KEPT * (count - 1))]) or largest or 1.0)
    edges = np.linspace(0, edge, BINS + 1, dtype=np.float32)[1:]
    counts = np.diff(np.searchsorted(sizes, edges, side="right"), prepend=0)
    scaled = sizes / np.float32(largest or 1)

    def norm(order: float) -> float:
        return rounded(largest * float(np.sum(scaled**order, dtype=np.float64)) ** (1 / order))

    return Magnitudes(
        count=count,
        median=rounded((float(sizes[(count - 1) // 2]) + float(sizes[count // 2])) / 2),
        max=rounded(largest),
        l1=norm(1),
        l2=norm(2),
        lp=norm(p),
        edge=edge,
        histogram=tuple(counts.tolist()),
    )


def layer_statistics(model: nn.Module, p: float) -> tuple[Layer, ...]:
    layers = weight_layers(model).items()
    return tuple(Layer(name, tuple(w.shape), magnitudes([w], p)) for name, w in layers)


@contextmanager
def pruned(model: nn.Module, share: float) -> Iterator[None]:
    """For the length of the block, zero the smallest `share` of all weights, across layers."""
    tensors = list(weight_layers(model).values())
    sizes, originals = _sizes(tensors), [w.clone() for w in tensors]
    place = min(round(share * len(sizes)), len(sizes) - 1)
    smallest_kept = float(np.partition(sizes, place)[place])
    try:
        for w in tensors:
            w.masked_fill_(w.abs() < smallest_kept, 0)
        yield
    finally:
        for w, original in zip(tensors, originals, strict=True):
            w.copy_(original)
