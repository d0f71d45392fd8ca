"""Whether a run's largest batch fits in its device's memory, found before the run begins."""

import contextlib
import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from mdcore.deep import hardware
from mdcore.deep.learner import Learner, seeded
from mdcore.deep.memory import give_back_memory
from mdcore.deep.recipes import Settings

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_HEADROOM = 1.5  # On a CPU, a batch is advised if this many times its activations would fit.


def ran_out(error: BaseException) -> bool:
    """MPS and cuBLAS raise a plain RuntimeError."""
    words = ("out of memory", "ALLOC_FAILED", "can't allocate memory")
    return isinstance(error, RuntimeError) and any(word in str(error) for word in words)


@contextlib.contextmanager
def explained(device: torch.device, advice: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not ran_out(error):
            raise
        raise ValueError(f"The device {device} ran out of memory. {advice}") from None


def check_batch(settings: Settings, classes: int, device: torch.device, size: int) -> None:
    """Raises a ValueError that names a batch size that fits, if `size` does not."""
    fits: Callable[[int], bool]
    if device.type == "cpu":  # The system would kill a process that tried, so this one counts.
        each, memory = _bytes_for_an_image(settings, classes), _host_memory()
        if size * each <= memory:
            return
        fits = lambda count: _HEADROOM * count * each <= memory  # noqa: E731
    else:
        fits = partial(_rehearses, settings, classes, device)
        if fits(size):
            return
    smaller = next((n for n in (size >> k for k in range(1, size.bit_length() - 1)) if fits(n)), 0)
    side = settings.sides[0]
    raise ValueError(
        f"Batches of {size:,} images at {side} × {side} do not fit in the memory of "
        f"{hardware.describe(device)}. "
        + (
            f"Batches of {smaller:,} do: set batch_size to {smaller}."
            if smaller
            else "Nor do batches of 2. Choose a smaller model, or free the device's memory."
        )
    )


def _rehearses(settings: Settings, classes: int, device: torch.device, size: int) -> bool:
    """Two steps, so that the optimizer's state is there, and a test, on a network of its own."""

    def rehearse() -> None:
        learner = Learner(settings, classes, device)
        train, test = (
            torch.zeros(size, learner.channels, side, side, device=device)
            for side in settings.sides
        )
        learner.model.train()
        for _ in range(2):
            learner.step(train, torch.zeros(size, dtype=torch.long, device=device), 0.0)
        learner.model.eval()
        with torch.no_grad():
            learner.logits(test)

    try:
        with seeded(0, device):
            rehearse()
    except RuntimeError as error:
        if not ran_out(error):
            raise
    else:
        return True
    give_back_memory()
    return False


def _bytes_for_an_image(settings: Settings, classes: int) -> float:
    """What the backward pass keeps for each further image, which is less than all that it needs."""
    learner, side = Learner(settings, classes, torch.device("cpu")), settings.sides[0]
    learner.model.train()

    def kept(count: int) -> int:
        storages: dict[int, Tensor] = {}

        def keep(tensor: Tensor) -> None:
            storages[tensor.untyped_storage().data_ptr()] = tensor.detach()

        with torch.autograd.graph.saved_tensors_hooks(keep, lambda _: torch.empty(0)):
            learner.logits(torch.zeros(count, learner.channels, side, side))
        return sum(tensor.untyped_storage().nbytes() for tensor in storages.values())

    with seeded(0, learner.device):
        return kept(3) - kept(2)


def _host_memory() -> float:
    """In bytes. Windows does not say, but raises an error when it has no more."""
    limits = [math.inf]
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)
