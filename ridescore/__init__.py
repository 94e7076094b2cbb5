"""The toolkit's public functions. The `ridescore` command is in `cli`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asset_checks import DescribedAssets, pandera_schema
    from data_package import package_definitions, read, verify
    from descriptions import read_description
    from drift import classify_change, drift_definitions, summarize, take_snapshot
    from ridescore.wiring import with_descriptions
    from table_io import open_table

__all__ = [
    "DescribedAssets",
    "classify_change",
    "drift_definitions",
    "open_table",
    "package_definitions",
    "pandera_schema",
    "read",
    "read_description",
    "summarize",
    "take_snapshot",
    "verify",
    "with_descriptions",
]
_PACKAGES = ("table_io", "descriptions", "asset_checks", "drift", "data_package")


def __getattr__(name: str) -> object:
    """Import an export on first use, so that the commands start without loading Dagster."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "with_descriptions":
        return import_module("ridescore.wiring").with_descriptions
    return next(getattr(p, name) for p in map(import_module, _PACKAGES) if name in p.__all__)
