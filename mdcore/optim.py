"""Mirror descent as a torch optimizer. It needs only torch and NumPy."""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.optim.optimizer import Optimizer, ParamsT

from mdcore import tensor_maps as maps
from mdcore._util import checks
from mdcore.tensor_maps import Scalar

__all__ = ["MirrorDescent"]

Group: TypeAlias = dict[str, Any]
# What a kept z belongs to: p, β, and for β ≠ p a hash of which parameters share the norm.
Potential: TypeAlias = tuple[float, float, int]


class MirrorDescent(Optimizer):
    """Stochastic mirror descent with ψ(w) = (1/p)‖w‖ₚ^β (Sun et al., 2023).

        ∇ψ(w) ← ∇ψ(w) − lr · g                                  plain
        ∇ψ(w) ← ∇ψ(w) − lr/√(1 + λt) · g/max(L, min_loss)       normalized (equation 9)

    z = ∇ψ(w) is kept between steps in float32 or wider, with a copy of the weights as they were
    written. A weight that no longer matches its copy was changed from outside, and its z is redone.
    On a GPU a step reads nothing back to the host. So a negative loss cannot raise an error there,
    and its gradient counts as 0.

    Args:
        params: Parameters, or groups of them that may each set any of the arguments below.
        lr: The step size.
        p: The norm, above 1. At p = β = 2 this is `torch.optim.SGD`.
        beta: The potential's degree, above 1; None means p. For β ≠ p the norm runs over those
            parameters of a group that have a gradient.
        normalized: Divide by the loss, which `step` must then be given.
        decay: λ. t counts the normalized steps from 0.
        min_loss: The least loss that a normalized step divides by.
        momentum: As in SGD. It acts on the gradient, after normalizing.
        weight_decay: As in SGD: adds `weight_decay · w` to the gradient, after normalizing.
        foreach: Use multi-tensor kernels, and read no value. None does so everywhere but on a CPU.

    Examples:
        >>> w = torch.nn.Parameter(torch.tensor([3.0, -4.0]))
        >>> optimizer = MirrorDescent([w], lr=5.0, p=3)
        >>> w.sum().backward()
        >>> optimizer.step()
        >>> w.tolist()[0]  # √(3² − 5)
        2.0
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float = 0.1,
        p: float = 2.0,
        beta: float | None = None,
        *,
        normalized: bool = False,
        decay: float = 1.0,
        min_loss: float = 1e-5,
        momentum: float = 0.0,
        weight_decay: float = 0.0,
        foreach: bool | None = None,
    ) -> None:
        defaults = {
            "lr": lr,
            "p": p,
            "beta": beta,
            "normalized": normalized,
            "decay": decay,
            "min_loss": min_loss,
            "momentum": momentum,
            "weight_decay": weight_decay,
            "foreach": foreach,
            "t": 0,
        }
        super().__init__(params, defaults)

    @cached_property
    def _losses(self) -> list[Tensor]:
        """Those recorded since the last step. A copied or unpickled optimizer begins with none."""
        return []

    def record_loss(self, loss: Tensor | float) -> None:
        """Give a batch's loss ahead of `step`, for frameworks that call `step` themselves.

        The next normalized step divides by the mean of the recorded losses, and not by its
        closure's. That fits gradients that are averaged over the same batches.
        """
        if any(group["normalized"] for group in self.param_groups):
            self._losses.append(torch.as_tensor(loss).detach().float().reshape(()))

    def add_param_group(self, param_group: Group) -> None:
        _check({**self.defaults, **param_group})
        super().add_param_group(param_group)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """It also takes SGD's state, and then keeps its own p, β and normalization."""
        before = self.param_groups
        for group in state_dict["param_groups"]:
            _check_stored(group)
        super().load_state_dict(state_dict)
        for group, own in zip(self.param_groups, before, strict=True):
            group.update({name: own[name] for name in own.keys() - group.keys()})
        # torch has rounded the state to each parameter's dtype, and may share it with the source.
        keys = chain.from_iterable(group["params"] for group in state_dict["param_groups"])
        params = chain.from_iterable(group["params"] for group in self.param_groups)
        for key, param in zip(keys, params, strict=True):
            for name, value in state_dict["state"].get(key, {}).items():
                if isinstance(value, Tensor):
                    dtype = torch.float32 if param.is_mps and name != "written" else value.dtype
                    self.state[param][name] = torch.empty_like(param, dtype=dtype).copy_(value)
                elif value is None:
                    del self.state[param][name]

    @torch.no_grad()
    def step(
        self, closure: Callable[[], Any] | None = None, *, loss: Tensor | float | None = None
    ) -> Any:
        """Take one step, and return the closure's loss if there is a closure.

        The normalized form needs the loss: as `step(loss=loss)`, as
        `scaler.step(optimizer, loss=loss)` with the loss unscaled, by `record_loss`, or from
        the closure.
        """
        returned = None
        if closure is not None:
            with torch.enable_grad():
                returned = closure()
        level = self._level(loss, returned)
        for group in self.param_groups:
            params = [w for w in group["params"] if w.grad is not None and w.numel()]
            if params:
                self._step_group(group, params, level)
        return returned

    def _level(self, given: Scalar | None, returned: Any) -> Scalar | None:
        """The loss that this step divides by, if it does."""
        if given is None and self._losses:
            # One that overflowed belongs to a step that a GradScaler has skipped.
            losses = torch.stack(self._losses)
            given = losses.where(losses.isfinite(), torch.nan).nanmean()
        self._losses.clear()
        loss = returned if given is None else given
        normalized = [group for group in self.param_groups if group["normalized"]]
        # torch.distributed fills a new optimizer's state by a step with lr = 0 and no loss.
        if not normalized or (loss is None and not any(group["lr"] for group in normalized)):
            return None
        if loss is None:
            raise ValueError(
                "A normalized step needs the loss: call step(loss=loss) or step(closure), "
                "or record_loss(loss) before it."
            )
        if (not isinstance(loss, Tensor) or loss.is_cpu) and float(loss) < 0:
            raise ValueError(
                f"A normalized step divides by the loss, which is {float(loss):g} < 0."
            )
        return loss

    def _step_group(self, group: Group, params: list[Tensor], loss: Scalar | None) -> None:
        if any(w.is_complex() for w in params):
            raise ValueError("MirrorDescent takes real parameters, not complex ones.")
        p, beta = group["p"], group["beta"] or group["p"]
        foreach = not params[0].is_cpu if group["foreach"] is None else group["foreach"]
        on_host = params[0].is_cpu and not foreach
        rate = _scalar(group["lr"], params[0], on_host)
        factor: Scalar = 1.0
        if group["normalized"] and loss is not None:
            rate = rate / math.sqrt(1 + group["decay"] * group["t"])
            factor = _reciprocal(_scalar(loss, params[0], on_host), group["min_loss"])
            group["t"] += 1
        grads = [w.grad.to_dense() for w in params if w.grad is not None]
        if group["momentum"] or group["weight_decay"]:
            grads = self._directions(group, params, grads, factor)
        else:
            rate = rate * factor
        if isinstance(rate, Tensor):
            grads, rate = maps.times(maps.widened(grads), rate), 1.0
        if p == beta == 2 and all(w.dtype == maps.dual_dtype(w, p) for w in params):
            torch._foreach_add_(params, grads, alpha=-rate)
            return
        members = 0 if p == beta else hash(tuple(w.grad is not None for w in group["params"]))
        potential = (p, beta, members)
        at_once = 1 if on_host and p == beta else len(params)  # One stays in a CPU's cache.
        for part in (slice(k, k + at_once) for k in range(0, len(params), at_once)):
            self._refresh(params[part], potential, on_host)
            zs = [self.state[w]["z"] for w in params[part]]
            torch._foreach_add_(zs, grads[part], alpha=-rate)
            self._write(params[part], zs, potential, foreach)

    def _directions(
        self, group: Group, params: list[Tensor], grads: list[Tensor], factor: Scalar
    ) -> list[Tensor]:
        """The gradients with weight decay and momentum, in float32 or wider."""
        directions = maps.times(maps.widened(grads), factor)
        if group["weight_decay"]:
            torch._foreach_add_(directions, list(params), alpha=group["weight_decay"])
        if not group["momentum"]:
            return directions
        for w, direction in zip(params, directions, strict=True):
            if "momentum_buffer" not in self.state[w]:
                self.state[w]["momentum_buffer"] = torch.zeros_like(direction)
        buffers = [self.state[w]["momentum_buffer"] for w in params]
        torch._foreach_mul_(buffers, group["momentum"])
        torch._foreach_add_(buffers, directions)
        return buffers

    def _refresh(self, params: list[Tensor], potential: Potential, on_host: bool) -> None:
        """Bring z up to date with the weights. Only the host can skip this when it already is."""
        p, beta, _ = potential
        states = [self.state[w] for w in params]
        changes: dict[Tensor, Tensor] = {
            w: state["written"]
            for w, state in zip(params, states, strict=True)
            if state.get("potential") == potential and _alike(state["written"], w)
        }
        if changes:  # In place, as `_write` is about to fill these copies again.
            torch._foreach_sub_([*changes.values()], [*changes])
        all_known = len(changes) == len(params)
        if all_known and on_host and maps.peak([*changes.values()]) == 0:
            return
        if p == beta:  # Each weight has a z of its own.
            fresh = (maps.mirror(w, p) for w in params)
            stale = (changes[w] != 0 if w in changes else None for w in params)
        else:  # Every z depends on the norm of all the weights.
            unit = maps.nonzero(maps.joint_norm(params, p))
            size = beta / p * unit ** (beta - 1)
            fresh = (maps.mirror(w, p, unit, size) for w in params)
            touched = maps.peak([*changes.values()]) != 0 if all_known else None
            stale = (None if touched is None else touched.to(w.device) for w in params)
        for w, state, z, mask in zip(params, states, fresh, stale, strict=True):
            if mask is None:
                state.update(z=z, written=torch.empty_like(w), potential=potential)
            else:
                state["z"] = z.where(mask, state["z"])

    def _write(
        self, params: list[Tensor], zs: list[Tensor], potential: Potential, foreach: bool
    ) -> None:
        """Set the weights to ∇ψ⁻¹(z), and keep a copy."""
        p, beta, _ = potential
        written = [self.state[w]["written"] for w in params]
        if p == beta:
            _signed_powers(zs, 1 / (p - 1), written, foreach)
        else:
            unit = maps.nonzero(maps.joint_norm(zs, p / (p - 1)))
            outs = [torch.empty_like(z) for z in zs]
            _signed_powers(maps.over(zs, unit), 1 / (p - 1), outs, foreach)
            torch._foreach_copy_(written, maps.times(outs, (p / beta * unit) ** (1 / (beta - 1))))
        torch._foreach_copy_(params, written)


def _signed_powers(zs: list[Tensor], exponent: float, outs: list[Tensor], foreach: bool) -> None:
    if foreach:
        maps.signed_powers(zs, exponent, outs)
    else:
        for z, out in zip(zs, outs, strict=True):
            maps.signed_power(z, exponent, out)


def _scalar(value: Scalar, weights: Tensor, on_host: bool) -> Scalar:
    """A tensor stays one if it is beside weights whose device must not be waited for."""
    if isinstance(value, Tensor) and not on_host and value.is_cpu == weights.is_cpu:
        return maps.widened([value.detach().reshape(()).to(weights.device)])[0]
    return float(value)


def _reciprocal(loss: Scalar, least: float) -> Scalar:
    if isinstance(loss, Tensor):
        return (loss >= 0) / loss.clamp_min(least)
    return 1 / max(loss, least)


def _alike(a: Tensor, b: Tensor) -> bool:
    return (a.dtype, a.device, a.shape) == (b.dtype, b.device, b.shape)


def _check_stored(group: Group) -> None:
    sgd_options = ("nesterov", "dampening", "maximize")
    plain_sgd = "nesterov" in group and not any(map(group.get, ("ns_steps", *sgd_options)))
    if "p" not in group and not plain_sgd:
        raise ValueError(
            "This state is neither MirrorDescent's, nor SGD's without Nesterov momentum, dampening "
            "and maximize. Load the model's weights alone, and begin with a new optimizer."
        )


def _check(group: Group) -> None:
    lr = group["lr"]
    checks.number("lr", lr.item() if isinstance(lr, Tensor) else lr, least=0)
    checks.number("p", group["p"], above=1)
    if group["beta"] is not None:
        checks.number("beta", group["beta"], above=1)
    checks.number("min_loss", group["min_loss"], above=0)
    for name in ("decay", "momentum", "weight_decay"):
        checks.number(name, group[name], least=0)
