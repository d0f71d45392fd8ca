"""The fast-forward's time to t = 10^100, and its distance from exact steps at t = 10^6."""

from functools import partial

import numpy as np

from benchmarks.steps import SIX
from benchmarks.timing import timed
from mdcore import Potential, descend, fast_forward
from mdcore._util.checks import Array
from mdcore.data import samplers


def measure(title: str, cases: list[tuple[Array, Array, Array]], eta: float) -> None:
    print(f"{title}: the worst of {len(cases)} seeds, with β = p and β = 2")
    for p in SIX:
        rows: list[list[float]] = []
        for (X, y, w0), beta in ((case, beta) for case in cases for beta in (p, 2)):
            go = partial(descend, X, y, Potential(p, beta), step_size=eta, w0=w0)
            first, (slow, exact) = go(steps=10**4), timed(partial(go, steps=10**6))
            seconds, far = timed(partial(fast_forward, first, 100), 2)
            near = fast_forward(first, 6)
            pairs = (near.dual, exact.dual), (near.weights, exact.weights)
            apart = [float(np.linalg.norm(a - b) / np.linalg.norm(b)) for a, b in pairs]
            rows.append([seconds, slow, *apart, far.status != "finished"])
        seconds, slow, in_z, in_w, _ = np.max(rows, axis=0)
        print(
            f"  p = {p:<4g} {seconds:.3f} s (10^6 exact steps: {slow:.2f} s); apart by {in_z:.0e} "
            f"in z and {in_w:.0e} in w; {sum(row[-1] for row in rows)} stopped early"
        )


def main() -> None:
    plane = [(*samplers.paper_plane(seed), samplers.start(2, 1, seed)) for seed in range(10)]
    measure("The paper's 15 × 2", plane, 1e-3)
    sparse = [
        (*samplers.sparse_rows(15, 100, 10, k), samplers.start(100, 0.1, k)) for k in range(10)
    ]
    measure("The paper's 15 × 100", sparse, 1e-4)


if __name__ == "__main__":
    main()
