"""Exact steps, beside a plain NumPy loop and a torch autograd loop."""

import tracemalloc
from functools import partial
from statistics import geometric_mean

import numpy as np
import torch

from benchmarks.timing import timed
from mdcore import Potential, Rule, descend, descend_many
from mdcore._util.checks import Array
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


def together(data: tuple[Array, Array], w0: Array) -> None:
    go = partial(descend_many, *data, steps=10**6, w0=w0)
    rules = [Rule(Potential(p), step_size=1e-4) for p in SIX]
    apart, _ = timed(lambda: [go([rule]) for rule in rules], 2)
    at_once, _ = timed(partial(go, rules), 2)
    print(f"Six runs on 15 × 100: {at_once:.2f} s together, {apart / at_once:.2f}× as long in turn")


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
    sparse = samplers.sparse_rows(15, 100, 10, 0), samplers.start(100, 0.1, 0)
    compare("The paper's 15 × 100", *sparse, SIX, 1e-4, 10**6)
    X, response = samplers.teacher(1000, 1000, 1000, 0)
    dense = (X, np.sign(response)), samplers.start(1000, 0.01, 0)
    compare("Dense 1,000 × 1,000", *dense, (1.1, 2, 3), 1e-3, 3000, repeats=3)
    together(*sparse)
    memory()


if __name__ == "__main__":
    main()
