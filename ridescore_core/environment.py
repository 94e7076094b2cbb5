"""Read paths from settings and environment variables."""

import os
from pathlib import Path


def expand_home(text: str) -> Path:
    """Expand a leading `~`. `Path.expanduser` would raise for a name such as `~old.csv`."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def path_setting(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return expand_home(value).resolve() if value else None


def data_folder() -> Path:
    return path_setting("RIDESCORE_DATA") or Path("data").resolve()
