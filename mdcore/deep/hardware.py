"""The device that a network trains on, and the precision that is fastest there."""

import re

import torch


def training_devices() -> list[str]:
    """This machine's devices, the fastest kind first."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    return [*gpus, *["mps"] * torch.backends.mps.is_available(), "cpu"]


def choose_device(name: str) -> torch.device:
    available, wanted = training_devices(), name.lower()
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", wanted):
        raise ValueError(f"device must be auto, cpu, mps, cuda or cuda:N, not {name!r}.")
    wanted = {"auto": available[0], "cuda": "cuda:0"}.get(wanted, wanted)
    if wanted not in available:
        raise ValueError(
            f"The device {wanted} is not available. This machine has: {', '.join(available)}."
        )
    return torch.device(wanted)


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
