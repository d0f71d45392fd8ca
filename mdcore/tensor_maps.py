"""The mirror map and its inverse on torch tensors, arranged for speed. See `mdcore.optim`.

Nothing here reads a value back from a device.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import torch
from torch import Tensor

Scalar: TypeAlias = float | Tensor


def dual_dtype(weights: Tensor, p: float) -> torch.dtype:
    """float32, unless |w|^(p−1) would underflow there for weights that matter."""
    narrow = torch.finfo(weights.dtype).bits < 32
    wide = weights.dtype == torch.float64 or p > (6 if narrow else 10)
    return torch.float64 if wide and not weights.is_mps else torch.float32


def mirror(weights: Tensor, p: float, unit: Scalar = 1.0, size: Scalar = 1.0) -> Tensor:
    """size · sign(w)·(|w|/unit)^(p−1), in a new tensor."""
    w = weights.to(dual_dtype(weights, p))
    return w.abs().div_(_beside(unit, w)).pow_(p - 1).mul_(_beside(size, w)).copysign_(w)


def _beside(value: Scalar, tensor: Tensor) -> Scalar:
    return value.to(tensor.device, tensor.dtype) if isinstance(value, Tensor) else value


def widened(tensors: Sequence[Tensor]) -> list[Tensor]:
    """In float32 or wider. Those that are so already are not copied."""
    return [tensor.to(torch.promote_types(tensor.dtype, torch.float32)) for tensor in tensors]


def times(tensors: Sequence[Tensor], factor: Scalar) -> list[Tensor]:
    """New tensors, by a multi-tensor kernel if they share a device and a dtype."""
    if len({(tensor.device, tensor.dtype) for tensor in tensors}) == 1:
        return list(torch._foreach_mul(list(tensors), _beside(factor, tensors[0])))
    return [tensor * _beside(factor, tensor) for tensor in tensors]


def over(tensors: Sequence[Tensor], divisor: Tensor) -> list[Tensor]:
    """As `times`. The reciprocal of a very small divisor would overflow."""
    if len({(tensor.device, tensor.dtype) for tensor in tensors}) == 1:
        return list(torch._foreach_div(list(tensors), _beside(divisor, tensors[0])))
    return [tensor / _beside(divisor, tensor) for tensor in tensors]


def peak(tensors: Sequence[Tensor]) -> Tensor:
    """The largest |entry| of them all, or NaN if there is one, on the first one's device."""
    if tensors[0].is_cpu:  # There aminmax is far faster than the ∞-norm.
        return _gathered([end for tensor in tensors for end in torch.aminmax(tensor)]).abs().max()
    return _gathered(torch._foreach_norm(list(tensors), math.inf)).max()


def joint_norm(tensors: Sequence[Tensor], p: float) -> Tensor:
    """The ℓp norm of all entries together. Dividing by the largest keeps the powers in range."""
    largest = peak(tensors)
    shares = over(widened(tensors), nonzero(largest))
    torch._foreach_abs_(shares)
    torch._foreach_pow_(shares, p)
    return largest * _gathered([share.sum() for share in shares]).sum() ** (1 / p)


def nonzero(value: Tensor) -> Tensor:
    """1 in place of 0."""
    return value + (value == 0)


def _gathered(scalars: Sequence[Tensor]) -> Tensor:
    device = scalars[0].device
    stacked = torch.stack([scalar.to(device) for scalar in scalars])
    return stacked.float() if stacked.is_mps else stacked.double()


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
