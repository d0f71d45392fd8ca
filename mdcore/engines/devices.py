"""Which engine takes the steps. torch is imported only when it may be needed."""

import logging
import re
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from mdcore._util import gpus
from mdcore._util.checks import Array
from mdcore.engines.cpu_engine import CpuEngine
from mdcore.objectives.problem import Problem
from mdcore.rules.rule import UpdateRule

# A step on a GPU launches some tens of kernels, a few tenths of a millisecond in all. In that time
# the compiled loop gets through about this many entries of X, counted once for each rule.
_WORTH_A_GPU = 2_000_000
_log = logging.getLogger(__name__)


class Engine(Protocol):
    """Each array has one row for each rule, and is up to date between calls of `advance`."""

    z: Array
    w: Array
    memory: list[Any]  # what else a rule keeps between steps, such as Adam's moments
    steps: NDArray[np.int64]  # A rule falls behind the others when its next step would overflow.
    switched: NDArray[np.int64]  # the step at which N-MD began, or kernel.WARMING

    @property
    def seconds_per_step(self) -> float:
        """A rough figure for all rules together, to size chunks by."""

    def advance(self, stops: NDArray[np.int64], live: Sequence[int]) -> Array:
        """Step the `live` rules through `stops`. Returns w as rules × stops × d."""


def available_devices() -> list[str]:
    """The names that `device=` takes here: "cpu", and each GPU that works, such as "cuda:0"."""
    return ["cpu", *(device for device in gpus.working() if device != "mps")]


def choose(device: object, problem: Problem, rules: int) -> str:
    """A device that exists. "torch-cpu" is the torch engine on the CPU, for checking it."""
    name = str(device).lower()
    if name in ("cpu", "torch-cpu"):
        return name
    if name == "auto":
        return _first_gpu() if problem.n * problem.size * rules >= _WORTH_A_GPU else "cpu"
    if name == "mps":
        raise ValueError('The device "mps" has no float64, which linear runs need. Use "cpu".')
    if not re.fullmatch(r"cuda(:\d+)?", name):
        raise ValueError(f"device must be cpu, cuda, cuda:N, auto or torch-cpu, not {device!r}.")
    name, available = "cuda:0" if name == "cuda" else name, available_devices()
    if cause := gpus.survey().get(name):
        raise ValueError(gpus.complaint(name, cause))
    if name not in available:
        hint = " CUDA needs an NVIDIA GPU and a CUDA build of torch." * (len(available) == 1)
        raise ValueError(
            f"The device {name} is not available. This machine has: {', '.join(available)}.{hint}"
        )
    return name


def _first_gpu() -> str:
    """Or else the CPU, with a word on each GPU that does not work."""
    if found := available_devices()[1:]:
        return found[0]
    for device, cause in gpus.survey().items():
        if cause:
            _log.warning("%s Taking the CPU.", gpus.complaint(device, cause))
    return "cpu"


def engine(
    device: str, problem: Problem, rules: Sequence[UpdateRule], w0: Array, z0: Array
) -> Engine:
    if device == "cpu":
        return CpuEngine(problem, rules, w0, z0)
    if not runs_in_torch(problem, rules):
        raise ValueError(
            f"{device} runs only linear models: MD and N-MD with a Potential, and on many classes "
            "also steepest descent and Muon, all on full batches and with no schedule. Use cpu."
        )
    from mdcore.engines.torch_engine import TorchEngine
    from mdcore.engines.torch_matrices import MatrixEngine

    if problem.model.classes:
        return MatrixEngine(problem, rules, w0, z0, device.removeprefix("torch-"))
    powers = [power for rule in rules if (power := rule.power)]
    return TorchEngine(problem, powers, w0, z0, device.removeprefix("torch-"))


def runs_in_torch(problem: Problem, rules: Sequence[UpdateRule]) -> bool:
    if problem.model.classes:
        return all(rule.on_matrices and not (rule.batch or rule.schedule) for rule in rules)
    return problem.model.linear and all(rule.power for rule in rules)
