"""The workers that `mdcore serve` keeps running: one for each working GPU, or one for the CPU."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mdcore._util import gpus
from mdcore._util.cores import core_count

_LONGEST_PAUSE = 30.0
complaints: list[str] = []  # about the GPUs that got no worker


@contextmanager
def local_workers() -> Iterator[None]:
    """A worker ends when its standard input closes, so none outlives even a killed server."""
    stopping, running = threading.Event(), dict[str, subprocess.Popen[bytes]]()

    def keep(device: str) -> None:
        command = [sys.executable, "-m", "mdcore", "worker", "--device", device, "--supervised"]
        # One core is left to the dashboard.
        env = {"OMP_NUM_THREADS": str(max(1, core_count() - 1)), **os.environ}
        pause = 1.0
        while not stopping.is_set():
            running[device] = subprocess.Popen(command, stdin=subprocess.PIPE, env=env)
            refused = running[device].wait() in (1, 2)
            pause = min(2 * pause, _LONGEST_PAUSE) if refused else 1.0
            stopping.wait(pause)

    def begin() -> None:
        for device, cause in gpus.survey().items():
            if cause:
                instead = " Jobs run on the CPU." * (not gpus.working())
                complaints.append(gpus.complaint(device, cause) + instead)
                print(complaints[-1], file=sys.stderr, flush=True)
        for device in gpus.working() or ["cpu"]:
            threading.Thread(target=keep, args=(device,), name=device, daemon=True).start()

    threading.Thread(target=begin, name="workers", daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
        processes = list(running.values())
        for process in processes:
            assert process.stdin
            process.stdin.close()
        for process in processes:
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()
