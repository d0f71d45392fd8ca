"""How long work reports its progress."""

from collections.abc import Callable
from typing import TypeAlias

# The work calls it often, with the share done. It may raise, and so stop the work.
Report: TypeAlias = Callable[[float], None]
