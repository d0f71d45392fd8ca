"""The torch engine on each device beside the compiled loop, for six runs, and what auto picks."""

from functools import partial

import numpy as np

from benchmarks.steps import SIX
from benchmarks.timing import timed
from mdcore import Potential, Problem, Rule, available_devices, descend_many
from mdcore.data import samplers
from mdcore.engines.devices import choose


def main() -> None:
    rules = [Rule(Potential(p)) for p in SIX]
    for n, d, steps in ((15, 100, 5000), (500, 500, 1000), (1000, 1000, 500), (50_000, 100, 100)):
        X, response = samplers.teacher(n, d, d, 0)
        y = np.sign(response)
        go = partial(descend_many, X, y, rules, steps=steps)
        compiled, _ = timed(go, 2)
        line = f"{n:,} × {d:,}: cpu {1e6 * compiled / steps:,.0f} µs a step"
        for device in ("torch-cpu", *available_devices()[1:]):
            line += f"; {device} {timed(partial(go, device=device), 2)[0] / compiled:.2f}× as long"
        print(f"{line}; auto picks {choose('auto', Problem(X, y), len(rules))}")


if __name__ == "__main__":
    main()
