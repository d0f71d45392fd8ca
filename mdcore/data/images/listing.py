"""The files in a folder or an archive, by relative path. Nothing is extracted to disk."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import TypeAlias

Listing: TypeAlias = dict[PurePosixPath, Path | bytes]

ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
MAX_BYTES = 2_000_000_000  # of what is held in memory
MAX_FILES = 500_000


def _hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def walk(folder: Path) -> Iterator[Path]:
    """Every file that is not hidden. Links are followed, each to a given folder once."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        folders[:] = [] if real in seen else sorted(f for f in folders if not _hidden(f))
        if real not in seen:
            yield from (Path(parent, name) for name in sorted(names) if not _hidden(name))
        seen.add(real)


def list_files(path: Path) -> Listing:
    if not path.exists():
        raise ValueError(f"There is no file or folder at {path}.")
    if path.is_file():
        return _unpacked(path) if is_archive(path.name) else {PurePosixPath(path.name): path}
    files: Listing = {}
    for file in walk(path):
        files[PurePosixPath(file.relative_to(path).as_posix())] = file
        _check_size(path, len(files), 0)
    return files


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVES)


def content(file: Path | bytes) -> bytes:
    if isinstance(file, bytes):
        return file
    _check_size(file, 1, file.stat().st_size)
    return file.read_bytes()


def _unpacked(path: Path) -> Listing:
    members: dict[str, bytes] = {}
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                entries = [entry for entry in archive.infolist() if not entry.is_dir()]
                _check_size(path, len(entries), sum(entry.file_size for entry in entries))
                members = {entry.filename: archive.read(entry) for entry in entries}
        else:
            with tarfile.open(path) as tar:
                total = 0
                for member in tar:
                    total += member.size
                    _check_size(path, len(members), total)
                    if member.isfile() and (file := tar.extractfile(member)):
                        members[member.name] = file.read()
    except (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, OSError):
        raise ValueError(
            f"{path.name} is truncated, damaged or no archive. Download or copy it again."
        ) from None
    named = {PurePosixPath(name): data for name, data in members.items()}
    return {name: data for name, data in named.items() if not any(map(_hidden, name.parts))}


def _check_size(path: Path, files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise ValueError(
            f"{path.name} holds more than {MAX_FILES:,} files or {MAX_BYTES // 10**9} GB. Name the "
            "data set's own folder. Larger class folders stream from disk as the data set imagenet."
        )
