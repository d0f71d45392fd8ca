"""Exact steps, beside a `jax.jit` loop in float64. It needs `pip install jax`."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks.timing import in_turns
from mdcore import Potential, descend
from mdcore._util.checks import Array
from mdcore.data import samplers

EXPONENTS = (1.5, 2.0, 3.0, 6.0)


def jax_loop(A: Array, w0: Array, p: float, eta: float, steps: int) -> Callable[[], Array]:
    """It is compiled before it is timed, with p as a constant. It returns z."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def loop(rows: Any, z: Any) -> Any:
        def step(_: int, z: Any) -> Any:
            w = z if p == 2 else jnp.sign(z) * jnp.abs(z) ** (1 / (p - 1))
            return z + eta / len(rows) * (jnp.exp(-(rows @ w)) @ rows)

        return jax.lax.fori_loop(0, steps, step, z)

    given = jnp.asarray(A), jnp.asarray(Potential(p).mirror(w0))
    ready = jax.jit(loop).lower(*given).compile()
    return lambda: np.asarray(ready(*given))


def compare(title: str, data: tuple[Array, Array], w0: Array, steps: int) -> None:
    """Our time is that of a whole call of `descend`, with its checks and its history."""
    print(f"{title}, {steps:,} steps")
    (X, y), ratios = data, []
    for p in EXPONENTS:
        eta = min(1e-4, descend(X, y, Potential(p), steps=1, w0=w0).step_size)
        go = partial(descend, X, y, Potential(p), step_size=eta, steps=steps, w0=w0)
        loop = jax_loop(y[:, None] * X, w0, p, eta, steps)
        run, z, (ours, theirs) = go(), loop(), in_turns(go, loop)
        assert run.status == "finished", run.cause
        ratios.append(theirs / ours)
        apart = np.linalg.norm(z - run.dual) / np.linalg.norm(z)
        print(f"  p = {p:<4g} {ours:.3f} s; JAX {ratios[-1]:.2f}× as long (z apart by {apart:.0e})")
    print(f"  geometric mean: {geometric_mean(ratios):.2f}×")


def main() -> None:
    if not find_spec("jax"):
        print("Skipped: JAX is not installed.")
        return
    compare("The paper's 15 × 2", samplers.paper_plane(0), samplers.start(2, 1, 0), 10**6)
    sparse = samplers.sparse_rows(15, 100, 10, 0), samplers.start(100, 0.1, 0)
    compare("The paper's 15 × 100", *sparse, 10**6)
    X, response = samplers.teacher(1000, 1000, 1000, 0)
    compare("Dense 1,000 × 1,000", (X, np.sign(response)), samplers.start(1000, 0.01, 0), 3000)


if __name__ == "__main__":
    main()
