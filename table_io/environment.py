"""Paths that are set in the environment."""

import os
from pathlib import Path


def path_setting(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().resolve() if value else None


def data_folder() -> Path:
    return path_setting("RIDESCORE_DATA") or Path("data").resolve()
