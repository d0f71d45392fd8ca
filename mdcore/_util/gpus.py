"""Which GPUs work. torch also lists those that it cannot start, or has no code for."""

import json
import shutil
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec

_CUDA_13_NEEDS = {"capability": 7.5, "driver": 580}


def listed() -> list[str]:
    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    return gpus + ["mps"] * torch.backends.mps.is_available()


def fault(device: str) -> str:
    """Why a kernel cannot run on that device now, or "" once one has."""
    import torch

    try:
        ones = torch.ones(2, 2, device=device)
        return "" if (ones @ ones).sum().item() == 8 else "It computed a wrong result."
    except Exception as error:  # Drivers fail in many ways.
        return str(error).strip().partition("\n")[0].rstrip(".") + "."


@cache
def survey() -> dict[str, str]:
    """Each GPU's fault, or "".

    A process that has not loaded torch asks another, and so holds neither torch nor GPU memory.
    """
    if "torch" in sys.modules:
        return {device: fault(device) for device in listed()}
    if not find_spec("torch") or version("torch").endswith("+cpu"):
        return {}
    program = "import json, torch, mdcore._util.gpus as g; print(json.dumps(g.survey()))"
    answer = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    if answer.returncode:
        return {"The GPU": f"Trying it ended the process with the status {answer.returncode}."}
    return json.loads(answer.stdout.splitlines()[-1])


def working() -> list[str]:
    return [device for device, cause in survey().items() if not cause]


def complaint(device: str, cause: str) -> str:
    return f"{device} cannot be used: {cause} Run mdcore check for advice."


def install_advice() -> str:
    """For a machine with an NVIDIA card on which torch runs nothing: what to install."""
    import torch

    if not (smi := shutil.which("nvidia-smi")) or torch.version.hip:
        return ""
    query = [smi, "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, check=True, timeout=15)
        name, capability, driver = answer.stdout.splitlines()[0].rsplit(",", 2)
        has = {"capability": float(capability), "driver": int(driver.partition(".")[0])}
    except (subprocess.SubprocessError, IndexError, ValueError):
        return "nvidia-smi does not describe a card. Install or update NVIDIA's driver."
    build = "cu130" if all(has[k] >= least for k, least in _CUDA_13_NEEDS.items()) else "cu126"
    if torch.version.cuda and f"cu{torch.version.cuda.replace('.', '')}" == build:
        return f"This torch fits the {name}. Check CUDA_VISIBLE_DEVICES, and what else uses it."
    kind = f"for CUDA {torch.version.cuda}" if torch.version.cuda else "for the CPU only"
    return (
        f"This machine's card is the {name}, but torch is built {kind}. Install this one:\n"
        f"  pip install --force-reinstall torch=={torch.__version__.partition('+')[0]} "
        f"--index-url https://download.pytorch.org/whl/{build}"
    )
