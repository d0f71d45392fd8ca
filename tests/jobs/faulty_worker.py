"""`mdcore worker`, with faults that a test switches on by making files in the folder FAULTS."""

import os
import signal
import time
from pathlib import Path

from mdcore.cli import main
from mdcore.deep.training import Training
from mdcore.jobs import attempt

FAULTS = Path(os.environ["FAULTS"])
fsync, due, confirm = os.fsync, Training._due, attempt.Attempt._confirm


def faulty_fsync(descriptor):
    if (FAULTS / "full").exists():
        raise OSError(28, "No space left on device")
    if (FAULTS / "die-writing").exists():
        (FAULTS / "die-writing").unlink()
        os.ftruncate(descriptor, 1000)
        os.kill(os.getpid(), signal.SIGKILL)
    fsync(descriptor)


def slow_due(self):
    """The third epoch does not end while the file `stall` exists."""
    if len(self.epochs) == 2 and (FAULTS / "cuda").exists():
        (FAULTS / "cuda").unlink()
        attempt.is_lost = lambda device: True  # As with CUDA, for the rest of this process.
        raise RuntimeError("CUDA error: unspecified launch failure")
    while len(self.epochs) == 2 and (FAULTS / "stall").exists():
        self._report(2.5, "training", 1.0, 0.5)
        time.sleep(0.05)
    return due(self)


def noted_confirm(self, line=""):
    """The file `waiting` exists while the training is waiting for the database."""
    (FAULTS / "waiting").touch()
    confirm(self, line)
    (FAULTS / "waiting").unlink(missing_ok=True)


os.fsync, Training._due, attempt.Attempt._confirm = faulty_fsync, slow_due, noted_confirm
main()
