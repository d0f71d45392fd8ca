"""Writing a file whole or not at all, and saying why it failed."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ADVICE: dict[int | None, str] = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "Free some space there, and try again."),
    **dict.fromkeys((errno.EACCES, errno.EROFS), "Check its permissions, or use another place."),
}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to. It becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{path.name}.{secrets.token_hex(4)}.partial")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:  # It names the temporary file, or as on a full disk none.
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        with suppress(OSError):  # A read-only disk refuses this even if there is no file.
            temporary.unlink()


def explained(error: Exception) -> str:
    """For an error of the file system: the cause, the path and the next step."""
    if not isinstance(error, OSError) or not error.filename:
        return str(error)
    return f"{error.strerror}: {error.filename}. {_ADVICE.get(error.errno, '')}".rstrip()
