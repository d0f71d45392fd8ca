"""Work spread over the cores, in processes of low priority that all sweeps share."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TypeVar

T = TypeVar("T")
_IDLE = 30  # seconds after which a process ends
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def core_count() -> int:
    """The cores that this process may use, which a container may limit."""
    try:
        from loky import cpu_count
    except ImportError:  # A bare training machine.
        return os.cpu_count() or 1
    return int(cpu_count())


def _give_way() -> None:
    if hasattr(os, "nice"):
        os.nice(19)


def spread(jobs: Sequence[Callable[[], T]], pulse: Callable[[], object]) -> Iterator[tuple[int, T]]:
    """Each job's index and result, as they finish. `pulse` is called often, and may raise.

    A caller has at most one job for each core under way, so that callers take turns.
    """
    from loky import get_reusable_executor

    cores, waiting = core_count(), list(enumerate(jobs))[::-1]
    running: dict[Future[T], int] = {}
    try:
        while waiting or running:
            pulse()
            while waiting and len(running) < cores:
                pool = get_reusable_executor(
                    cores, timeout=_IDLE, initializer=_give_way, env=_ONE_THREAD
                )
                index, job = waiting.pop()
                running[pool.submit(job)] = index
            for future in wait(running, 0.2, FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()
