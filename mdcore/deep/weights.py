"""Statistics of |w|, and magnitude pruning. Biases and normalization are left out of both."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mdcore.deep.results import BINS, PRUNED_SHARES, Layer, Magnitudes, Pruned, rounded

_KEPT = 0.995  # The histogram ends at this quantile.
_NORMS = nn.LayerNorm | nn.RMSNorm
_KINDS: dict[str, Any] = {
    "conv": nn.modules.conv._ConvNd,
    "linear": nn.Linear | nn.Bilinear,
    "embedding": nn.Embedding | nn.EmbeddingBag,
    "attention": nn.MultiheadAttention,
    "recurrent": nn.RNNBase | nn.RNNCellBase,
}


def matrices(model: nn.Module) -> dict[str, nn.Parameter]:
    """Every parameter with two or more axes, once, named by its layer's kind and its order."""
    found: dict[str, nn.Parameter] = {}
    for path, w in model.named_parameters():
        owner, _, name = path.rpartition(".")
        layer = model.get_submodule(owner.partition("parametrizations")[0].rstrip("."))
        if w.ndim > 1 and w.numel() and "bias" not in name and not isinstance(layer, _NORMS):
            kind = next((k for k, types in _KINDS.items() if isinstance(layer, types)), "weight")
            found[f"{kind} {len(found) + 1}"] = w
    return found


def weight_layers(model: nn.Module) -> dict[str, Tensor]:
    return {name: w.detach() for name, w in matrices(model).items()}


def _sizes(tensors: Iterable[Tensor]) -> NDArray[np.float32]:
    return torch.cat([tensor.flatten().float().cpu() for tensor in tensors]).abs().numpy()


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


class Watch:
    """The sizes of one network's weights, beside those at which it was first seen."""

    def __init__(self, model: nn.Module, p: float) -> None:
        self._model, self._p = model, p
        self.start, self._layers_at_start = self.overall(), layer_statistics(model, p)

    def overall(self) -> Magnitudes:
        return magnitudes(weight_layers(self._model).values(), self._p)

    def layers(self) -> tuple[Layer, ...]:
        start = {layer.name: layer.weights for layer in self._layers_at_start}
        now = layer_statistics(self._model, self._p)
        return tuple(replace(layer, start=start.get(layer.name)) for layer in now)


def layer_statistics(model: nn.Module, p: float) -> tuple[Layer, ...]:
    layers = weight_layers(model).items()
    return tuple(Layer(name, tuple(w.shape), magnitudes([w], p)) for name, w in layers)


def all_finite(model: nn.Module) -> bool:
    return all(w.isfinite().all() for w in model.parameters())


def pruning_curve(model: nn.Module, accuracy: Callable[[], float]) -> tuple[Pruned, ...]:
    levels = []
    for share in PRUNED_SHARES:
        with pruned(model, share):
            levels.append(Pruned(share, rounded(accuracy())))
    return tuple(levels)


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
