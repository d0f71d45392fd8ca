"""Downloads of CIFAR-10 and MNIST, with checksums and mirrors."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from mdcore._util.progress import Report
from mdcore.data.images.datasets import DATASETS, Source

PATIENCE = 30.0  # seconds of silence, or of crawling, before the next host is tried
RETRY_PAUSES = (0.5, 2.0)  # seconds
_CRAWL = 20_000  # bytes a second


class _Meter:
    """The progress bar that pooch drives. Unlike a time-out, it notices a crawling host."""

    total = 0

    def __init__(self, progress: Report, index: int, files: int) -> None:
        self._progress, self._index, self._files = progress, index, files
        self._bytes, self._mark = 0, (time.monotonic(), 0)

    def update(self, size: int) -> None:
        self._bytes += size
        self._progress((self._index + min(1, self._bytes / (self.total or 1e18))) / self._files)
        since, before = self._mark
        if (seconds := time.monotonic() - since) > PATIENCE:
            if self._bytes - before < _CRAWL * seconds:
                raise TimeoutError
            self._mark = (time.monotonic(), self._bytes)

    def reset(self) -> None:
        pass

    close = reset


def download(dataset: str, folder: Path, progress: Report) -> Path:
    """Fetch the set from the first host that works, and return the folder that holds it.

    MDCORE_MIRROR names a server with the same files, to use in place of the public ones.
    """
    sources, failures = [*DATASETS[dataset].sources], []
    if mirror := os.environ.get("MDCORE_MIRROR"):
        sources = [Source(mirror.rstrip("/"), source.files) for source in sources]
    for source in sources:
        # Hosts of the same files share a folder, so that none is fetched twice.
        target = folder / min(source.files).partition(".")[0]
        target.mkdir(parents=True, exist_ok=True)
        try:
            for index, (name, checksum) in enumerate(source.files.items()):
                meter = partial(_Meter, progress, index, len(source.files))
                _retrieve(f"{source.address}/{name}", checksum, target / name, meter)
        except (OSError, ValueError) as error:
            failures.append(f"{source.address}/{name}: {_cause(error)}")
        else:
            return target
    raise ValueError(
        f"Could not download {DATASETS[dataset].title}.\n  "
        + "\n  ".join(dict.fromkeys(failures))
        + f"\nTry again, or get it another way and run: mdcore data import {dataset} PATH"
    )


def _retrieve(address: str, checksum: str, path: Path, meter: Callable[[], _Meter]) -> None:
    """A dropped connection is tried again. A slow host or a wrong file is not."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    for pause in (*RETRY_PAUSES, None):
        fetch = pooch.HTTPDownloader(meter(), chunk_size=16_384, timeout=PATIENCE)
        begun = time.monotonic()
        try:
            pooch.retrieve(address, checksum, path.name, path.parent, downloader=fetch)
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError) as error:
            silent = isinstance(error, requests.ConnectionError)
            if pause is None or (silent and time.monotonic() - begun >= PATIENCE):
                raise
            time.sleep(pause)
        else:
            return


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the file arrived truncated"
    if isinstance(error, TimeoutError | requests.Timeout):
        return "the host is too slow"
    if isinstance(error, requests.ConnectionError):
        return "no connection; check the network"
    return str(error) if isinstance(error, OSError) else "wrong checksum, so the file was discarded"
