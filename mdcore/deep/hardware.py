"""The device that a network trains on, and the precision that is fastest there."""

import logging
import platform
import re

import numpy as np
import torch

import mdcore
from mdcore._util import gpus

_log = logging.getLogger(__name__)


def training_devices() -> list[str]:
    """This machine's working devices, the fastest kind first."""
    return [*gpus.working(), "cpu"]


def choose_device(name: str) -> torch.device:
    """A device on which a kernel has just run. "auto" passes over the others, and says so."""
    listed, wanted = [*gpus.listed(), "cpu"], name.lower()
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", wanted):
        raise ValueError(f"device must be auto, cpu, mps, cuda or cuda:N, not {name!r}.")
    if wanted == "auto":
        for gpu in listed[:-1]:
            if not (cause := gpus.fault(gpu)):
                return torch.device(gpu)
            _log.warning("%s Taking the next device, or else the CPU.", gpus.complaint(gpu, cause))
        return torch.device("cpu")
    wanted = "cuda:0" if wanted == "cuda" else wanted
    if wanted not in listed:
        raise ValueError(
            f"The device {wanted} is not available. This machine has: {', '.join(listed)}."
        )
    if cause := gpus.fault(wanted):
        raise ValueError(gpus.complaint(wanted, cause))
    return torch.device(wanted)


def choose_layout(device: torch.device) -> torch.memory_format:
    """Channels last is faster, but on MPS batch norm's gradient is then wrong (pytorch#181411)."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last


def choose_precision(name: str, device: torch.device) -> str:
    """For "auto", 16 bits where the hardware computes in them, else float32."""
    if name != "auto":
        return name
    if device.type == "cuda":
        major, _ = torch.cuda.get_device_capability(device)
        return "bfloat16" if major >= 8 else "float16" if major == 7 else "float32"
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return f"cuda: {torch.cuda.get_device_name(device)}"
    if device.type == "cpu":
        threads, kind = torch.get_num_threads(), torch.backends.cpu.get_cpu_capability()
        return f"cpu: {kind}, {threads} thread{'s' * (threads > 1)}"
    return device.type


def versions() -> dict[str, str]:
    return {
        "mdcore": mdcore.__version__,
        "python": platform.python_version(),
        "torch": str(torch.__version__),
        "numpy": np.__version__,
    }
