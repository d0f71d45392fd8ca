"""The mirror map and its inverse on torch tensors, arranged for speed. See `mdcore.optim`."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor


def dual_dtype(weights: Tensor, p: float) -> torch.dtype:
    """float32, unless |w|^(p−1) would underflow there for weights that matter."""
    narrow = torch.finfo(weights.dtype).bits < 32
    wide = weights.dtype == torch.float64 or p > (6 if narrow else 10)
    return torch.float64 if wide and not weights.is_mps else torch.float32


def mirror(weights: Tensor, p: float, unit: float = 1.0, size: float = 1.0) -> Tensor:
    """size · sign(w)·(|w|/unit)^(p−1), in a new tensor."""
    w = weights.to(dual_dtype(weights, p))
    return w.abs().div_(unit).pow_(p - 1).mul_(size).copysign_(w)


def joint_norm(tensors: Sequence[Tensor], p: float) -> float:
    """The ℓp norm of all entries together. Dividing by the largest keeps the powers in range."""
    largest = max(peaks(tensors))
    if largest == 0 or not math.isfinite(largest):
        return largest
    wide = (tensor.to(torch.promote_types(tensor.dtype, torch.float32)) for tensor in tensors)
    sums = [tensor.abs().div_(largest).pow_(p).sum() for tensor in wide]
    return largest * math.fsum(_on_host(sums)) ** (1 / p)


def peaks(tensors: Sequence[Tensor]) -> list[float]:
    """Each tensor's largest |entry|, for one wait on the device."""
    if tensors[0].is_cpu:  # There aminmax is far faster than the ∞-norm.
        ends = (torch.aminmax(tensor) for tensor in tensors)
        return [max(-float(low), float(high)) for low, high in ends]
    return _on_host(torch._foreach_norm(list(tensors), math.inf))


def _on_host(scalars: Sequence[Tensor]) -> list[float]:
    return torch.stack([scalar.to(scalars[0].device) for scalar in scalars]).tolist()


def signed_power(z: Tensor, exponent: float, out: Tensor) -> None:
    """Write sign(z)·|z|^exponent to `out`, with no general `pow`, which is slow on a CPU."""
    work = out if out.dtype == z.dtype else torch.empty_like(z)
    whole = round(exponent)
    if whole <= 32 and math.isclose(exponent, whole, rel_tol=1e-14):
        work.copy_(z)
        for bit in f"{whole:b}"[1:]:
            work.mul_(work)
            if bit == "1":
                work.mul_(z)
    elif exponent == 0.5:
        torch.abs(z, out=work).sqrt_()
    else:
        torch.abs(z, out=work).log2_().mul_(exponent).exp2_()
    work.copysign_(z)
    if work is not out:
        out.copy_(work)


def signed_powers(zs: list[Tensor], exponent: float, outs: list[Tensor]) -> None:
    """The same for many tensors in a few multi-tensor kernels, which suits a GPU."""
    work = torch._foreach_abs(zs)
    torch._foreach_pow_(work, exponent)
    torch._foreach_mul_(work, torch._foreach_sign(zs))
    torch._foreach_copy_(outs, work)
