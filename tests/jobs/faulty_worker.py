"""`mdcore worker`, with faults that a test switches on by making files in the folder FAULTS."""

import os
import signal
import time
from pathlib import Path

from mdcore.cli import main
from mdcore.deep.training import Training

FAULTS = Path(os.environ["FAULTS"])
fsync, logits = os.fsync, Training._logits


def faulty_fsync(descriptor):
    if (FAULTS / "full").exists():
        raise OSError(28, "No space left on device")
    if (FAULTS / "die-writing").exists():
        (FAULTS / "die-writing").unlink()
        os.ftruncate(descriptor, 1000)
        os.kill(os.getpid(), signal.SIGKILL)
    fsync(descriptor)


def slow_logits(self, x):
    """The third epoch does not end while the file `stall` exists."""
    while len(self.epochs) == 2 and (FAULTS / "stall").exists():
        self._report(2.5, "training", 1.0, 0.5)
        time.sleep(0.05)
    return logits(self, x)


os.fsync, Training._logits = faulty_fsync, slow_logits
main()
