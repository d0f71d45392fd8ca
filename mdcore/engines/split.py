"""Shares a large table's rows between the cores, since one core cannot read them fast enough."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from mdcore._util.checks import Array
from mdcore._util.cores import core_count
from mdcore.engines import kernel

_ENTRIES_A_THREAD = 250_000  # Fewer take less time than waking a thread does.


def entries(rows: kernel.Rows) -> int:
    """The work of a step. A sparse entry costs about four dense ones."""
    return rows.narrow.size + rows.dense.size + 4 * rows.values.size


def lay_out(rows: Array, aims: Array, shares: Array) -> list[kernel.Rows]:
    """One part for each thread. The rules play no role, so a run's digits do not depend on them."""
    whole = kernel.lay_out(rows, aims, shares)
    count = min(core_count(), entries(whole) // _ENTRIES_A_THREAD, len(rows))
    if count < 2:
        return [whole]
    return list(
        map(kernel.lay_out, *(np.array_split(each, count) for each in (rows, aims, shares)))
    )


def take_steps(
    parts: list[kernel.Rows],
    settings: kernel.Settings,
    step: int,
    switched: int,
    stops: NDArray[np.int64],
    state: Array,
    path: Array,
) -> tuple[int, int]:
    """`kernel.take_steps` over all the parts."""
    work = [kernel.workspace(part) for part in parts]
    if len(parts) == 1:
        return kernel.take_steps(parts[0], settings, step, switched, stops, state, work[0], path)
    sums, w = np.zeros((len(parts), state.shape[1] + 2)), state[1]

    def pull(k: int, shifted: bool, step: int) -> None:
        kernel.part_force(parts[k], settings.loss, shifted, step, w, work[k], sums[k])

    with ThreadPoolExecutor(len(parts) - 1) as pool:
        for row, stop in enumerate(stops.tolist()):
            while step < stop:
                shifted = settings.normalized and switched != kernel.WARMING
                others = [pool.submit(pull, k, shifted, step) for k in range(1, len(parts))]
                pull(0, shifted, step)
                for other in others:
                    other.result()
                before = step, switched
                step, switched = kernel.join_and_update(settings, step, switched, sums, state)
                if (step, switched) == before:
                    return before
            path[row] = w
    return step, switched
