"""Where the dashboard's own files are, and where users' state is stored."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside an installed package, or beside a checkout's.
APP = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP / "assets"


def home() -> Path:
    """MDCORE_HOME, by default the platform's folder for user data."""
    if chosen := os.environ.get("MDCORE_HOME"):
        return Path(chosen).expanduser().absolute()
    try:
        import platformdirs
    except ImportError:  # A bare training machine. This is platformdirs' answer on Linux.
        return Path.home() / ".local/share/mdcore"
    return platformdirs.user_data_path("mdcore", appauthor=False)
