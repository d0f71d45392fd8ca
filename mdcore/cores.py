"""Work spread over the cores, in processes of low priority that all sweeps share."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, TypeVar

T = TypeVar("T")
_IDLE = 30  # seconds after which a process ends
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
REST, _BURST = 2.0, 0.1  # While crowded, long work rests this long between bursts of this length.

_crowded_until = _rested = 0.0
_servers_signal: Path | None = None  # set only in a process of the pool


@cache
def _signal() -> IO[bytes]:
    """A file whose time of change tells the pool's processes until when the server is crowded."""
    return NamedTemporaryFile(prefix="mdcore-")


def crowd(seconds: float) -> None:
    """Say that many visitors are at work. A low priority is not enough: cores share hardware."""
    global _crowded_until
    _crowded_until = time.time() + seconds
    with suppress(OSError):
        os.utime(_signal().name, (_crowded_until, _crowded_until))


def crowded() -> bool:
    with suppress(OSError):
        return time.time() < (
            _servers_signal.stat().st_mtime if _servers_signal else _crowded_until
        )
    return False


def give_way() -> bool:
    """A job of `spread` calls this often. It returns False, so it can serve as a `should_stop`."""
    global _rested
    if _servers_signal and time.monotonic() > _rested + _BURST and crowded():
        time.sleep(REST)
        _rested = time.monotonic()
    return False


@cache
def core_count() -> int:
    """The cores that this process may use, which a container may limit."""
    try:
        from loky import cpu_count
    except ImportError:  # A bare training machine.
        return os.cpu_count() or 1
    return int(cpu_count())


def _begin(signal: str) -> None:
    global _servers_signal
    _servers_signal = Path(signal)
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
                    cores,
                    timeout=_IDLE,
                    initializer=_begin,
                    initargs=(_signal().name,),
                    env=ONE_THREAD,
                )
                index, job = waiting.pop()
                running[pool.submit(job)] = index
            for future in wait(running, 0.2, FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()
