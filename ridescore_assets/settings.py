"""The settings that RideScore DC's commands, assets and schedule read from the environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import data_package
import descriptions
from ridescore_core import data_folder, path_setting

SHIPPED_DESCRIPTIONS = Path(descriptions.__file__).parent / "datasets"
SHIPPED_PACKAGE = SHIPPED_DESCRIPTIONS.with_name("package.yaml")
SHIPPED_SOURCES = SHIPPED_DESCRIPTIONS.with_name("sources.yaml")
SHARED_ACCEPT = "ridescore/shared_accept"
"""The tag of a run that offers one id to several packages, of which just one need be held."""
MAIN_PACKAGE = "data_package"
DC_SERVICES = "https://maps2.dcgis.dc.gov/dcgis/rest/services/DCGIS_DATA/"
_LAYER = "RIDESCORE_LAYER_"


@dataclass(frozen=True)
class Settings:
    """Where RideScore DC reads and writes, and which source it follows."""

    data: Path
    descriptions: Path = SHIPPED_DESCRIPTIONS
    source: str | None = None
    """`sample`, `live` or a folder; None for the source last built in the data folder."""
    watch: Path | None = None
    package: Path = SHIPPED_PACKAGE
    into: str | None = None
    """The folder or bucket for packages of real data, in place of the data folder."""
    sources: Path = SHIPPED_SOURCES
    arcgis_url: str = DC_SERVICES
    layers: Mapping[str, str] = field(default_factory=dict)
    """Other addresses for the live layers, by source: whole, or under `arcgis_url`."""

    @property
    def packages(self) -> dict[str, Path]:
        """Each package's manifest by asset name: the main one, then those in `packages/`."""
        paths = sorted(self.package.parent.glob("packages/[!.]*.yaml"))
        others = {data_package.further_package_asset(path): path for path in paths}
        return {MAIN_PACKAGE: self.package, **others}

    @classmethod
    def from_environment(cls, source: str | None = None) -> Self:
        """Read the `RIDESCORE_*` variables. A given `source` wins over its variable."""
        default_watch = Path("watch.yaml").resolve()
        return cls(
            data=data_folder(),
            descriptions=path_setting("RIDESCORE_DESCRIPTIONS") or SHIPPED_DESCRIPTIONS,
            source=source or os.environ.get("RIDESCORE_SOURCE") or None,
            watch=path_setting("RIDESCORE_WATCH")
            or (default_watch if default_watch.exists() else None),
            package=path_setting("RIDESCORE_PACKAGE") or SHIPPED_PACKAGE,
            into=os.environ.get("RIDESCORE_INTO") or None,
            sources=path_setting("RIDESCORE_SOURCES") or SHIPPED_SOURCES,
            arcgis_url=os.environ.get("RIDESCORE_ARCGIS_URL") or DC_SERVICES,
            layers={
                name.removeprefix(_LAYER).lower(): value
                for name, value in os.environ.items()
                if name.startswith(_LAYER) and value
            },
        )
