"""Exact steps, beside a plain NumPy loop and a torch autograd loop."""

import tracemalloc
from functools import partial
from statistics import geometric_mean

import numpy as np
import torch

from benchmarks.timing import timed
from mdcore import Potential, descend
from mdcore.checks import Array
from mdcore.data import samplers

SIX = (1.1, 1.5, 2.0, 3.0, 6.0, 10.0)
_AUTOGRAD_STEPS = 20_000  # Its time is scaled up: every step costs the same.


def numpy_loop(A: Array, w: Array, p: float, eta: float, steps: int) -> Array:
    z, rate, exponent = np.sign(w) * np.abs(w) ** (p - 1), eta / len(A), 1 / (p - 1)
    for _ in range(steps):
        z += rate * (np.exp(-(A @ w)) @ A)
        w = np.sign(z) * np.abs(z) ** exponent
    return w


def autograd_loop(A: Array, w0: Array, p: float, eta: float, steps: int) -> None:
    rows, w = torch.tensor(A), torch.tensor(w0, requires_grad=True)
    z = w.detach().sign() * w.detach().abs() ** (p - 1)
    for _ in range(steps):
        (gradient,) = torch.autograd.grad(torch.exp(-(rows @ w)).mean(), w)
        with torch.no_grad():
            z -= eta * gradient
            w.copy_(z.sign() * z.abs() ** (1 / (p - 1)))


def compare(
    title: str,
    data: tuple[Array, Array],
    w0: Array,
    exponents: tuple[float, ...],
    eta: float,
    steps: int,
    *,
    autograd: bool = False,
    repeats: int = 1,
) -> None:
    print(f"{title}, {steps:,} steps")
    (X, y), ratios = data, []
    A = y[:, None] * X
    for p in exponents:
        psi = Potential(p)
        ours, run = timed(partial(descend, X, y, psi, step_size=eta, steps=steps, w0=w0), 3)
        plain, w = timed(partial(numpy_loop, A, w0, p, eta, steps), repeats)
        apart = np.linalg.norm(psi.mirror(w) - run.dual) / np.linalg.norm(run.dual)
        ratios.append(plain / ours)
        line = (
            f"  p = {p:<4g} {ours:.3f} s; NumPy {ratios[-1]:.1f}× as long (z apart by {apart:.0e})"
        )
        if autograd:
            slow, _ = timed(partial(autograd_loop, A, w0, p, eta, _AUTOGRAD_STEPS))
            line += f"; autograd {slow * steps / _AUTOGRAD_STEPS / ours:.0f}×"
        print(line)
    print(f"  geometric mean: {geometric_mean(ratios):.1f}×")


def memory() -> None:
    for steps in (10**4, 10**6, 10**8):
        tracemalloc.start()
        descend(*samplers.paper_plane(0), Potential(2), steps=steps)
        print(f"Peak memory for {steps:,} steps: {tracemalloc.get_traced_memory()[1] / 1e3:.0f} kB")
        tracemalloc.stop()


def main() -> None:
    plane = samplers.paper_plane(0)
    compare(
        "The paper's 15 × 2",
        plane,
        samplers.start(2, 1, 0),
        (1.1, 1.5, 2, 3, 10),
        1e-3,
        10**6,
        autograd=True,
    )
    memory()


if __name__ == "__main__":
    main()
