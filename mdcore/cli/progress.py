"""Progress bars on standard error, shown only in a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


def progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(
        console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=600
    )


@contextmanager
def stages(first: str) -> Iterator[Callable[[str, float], None]]:
    """Yield a function that takes what is being done and the share of it that is done."""
    with progress_bar() as bar:
        task = bar.add_task(first, total=None)
        yield lambda doing, share: bar.update(task, description=doing, completed=share, total=1)
