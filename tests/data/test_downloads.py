import contextlib
import hashlib
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from mdcore.data.images.datasets import DATASETS
from tests.needs import needs

needs("pooch")
from mdcore.data.image_store import load_images, stored
from mdcore.data.images import downloads
from mdcore.data.images.datasets import Source
from tests import pictures

CIFAR = pictures.made_up()
FILES = pictures.as_parquet(CIFAR)
SUMS = {name: "sha256:" + hashlib.sha256(data).hexdigest() for name, data in FILES.items()}
FIRST = next(iter(FILES))


@pytest.fixture(autouse=True)
def hosts(mirror, monkeypatch, home):
    """Two hosts, /a and /b, of which only /b has the files."""
    sources = [Source(f"{mirror.address}/{host}", SUMS) for host in "ab"]
    monkeypatch.setitem(DATASETS, "cifar10", replace(DATASETS["cifar10"], sources=sources))
    monkeypatch.setattr(downloads, "PATIENCE", 0.5)
    monkeypatch.setattr(downloads, "RETRY_PAUSES", (0, 0))
    monkeypatch.delenv("MDCORE_MIRROR")
    monkeypatch.setattr(mirror, "files", {f"/b/{name}": data for name, data in FILES.items()})
    monkeypatch.setattr(mirror, "asked", [])


def truncated(request):
    request.begin(len(FILES[FIRST]))
    request.wfile.write(FILES[FIRST][:1000])


def crawling(request):
    request.begin(10**7)
    with contextlib.suppress(OSError):
        for _ in range(60):
            request.wfile.write(bytes(1500))
            time.sleep(0.1)


FAULTS = {
    "answered 404": None,
    "wrong checksum": b"another file",
    "arrived truncated": truncated,
    "too slow": crawling,
}


def test_first_use_downloads_once_with_progress(mirror, home):
    seen = []
    assert load_images("cifar10", progress=lambda *now: seen.append(now)).record() == CIFAR.record()
    shares = [share for doing, share in seen if doing == "Downloading"]
    assert shares == sorted(shares) and 0 < shares[0] < shares[-1] == 1
    mirror.asked.clear()
    assert (load_images("cifar10").record(), mirror.asked) == (CIFAR.record(), [])
    assert [path.name for path in (home / "data").iterdir()] == ["cifar10.safetensors"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failing_host_is_passed_over(mirror, fault):
    mirror.files[f"/a/{FIRST}"] = FAULTS[fault]
    assert load_images("cifar10").record() == CIFAR.record()


@pytest.mark.parametrize("fault", FAULTS)
def test_when_all_fail_the_message_says_why_and_what_to_do(mirror, fault, home):
    mirror.files[f"/b/{FIRST}"] = FAULTS[fault]
    with pytest.raises(ValueError, match=f"(?s){fault}.*mdcore data import cifar10 PATH"):
        load_images("cifar10")
    assert stored("cifar10") is None
    assert not [path for path in home.rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_a_dropped_connection_is_tried_again(mirror):
    def once(request):
        mirror.files[f"/b/{FIRST}"] = FILES[FIRST]
        truncated(request)

    mirror.files[f"/b/{FIRST}"] = once
    assert load_images("cifar10").record() == CIFAR.record()


def test_two_workers_share_one_download(mirror, monkeypatch):
    monkeypatch.setattr(downloads, "PATIENCE", 30)
    waiting = threading.Event()

    def when_the_other_waits(request):
        waiting.wait(20)
        request.begin(len(FILES[FIRST]))
        request.wfile.write(FILES[FIRST])

    def load(_):
        return load_images("cifar10", None, lambda doing, _: doing == "Awaiting" and waiting.set())

    mirror.files[f"/b/{FIRST}"] = when_the_other_waits
    with ThreadPoolExecutor(2) as pool:
        assert [images.record() for images in pool.map(load, "ab")] == [CIFAR.record()] * 2
    assert mirror.asked.count(f"/b/{FIRST}") == 1


def test_a_mirror_replaces_the_hosts_and_may_be_down(mirror, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MDCORE_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}/")
        with pytest.raises(ValueError, match="no connection"):
            load_images("cifar10")
    assert mirror.asked == []


def test_imagenet_has_no_download():
    with pytest.raises(ValueError, match="mdcore data import imagenet FOLDER"):
        load_images("imagenet")
