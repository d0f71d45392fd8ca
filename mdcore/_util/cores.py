"""The one count of cores."""

import os
from functools import cache

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@cache
def core_count() -> int:
    """The cores that this process may use, which a container may limit."""
    try:
        from loky import cpu_count
    except ImportError:  # A bare training machine.
        return os.cpu_count() or 1
    return int(cpu_count())
