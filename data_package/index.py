"""`versions.json`: every version of a package, for programs and for the next build."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Self

from pydantic import Field, computed_field

from data_package.descriptor import Descriptor, Hash, JsonModel
from data_package.version import NUMBERED, Version

INDEX = "versions.json"


class Release(JsonModel):
    """One published version, as the index lists it."""

    version: str = Field(pattern=f"^{NUMBERED}$")
    as_of: date
    issued: datetime | None = None
    """When the version was issued. The package itself is reproducible, so it has no such time."""
    digest: Hash
    reasons: tuple[str, ...]
    archive: str | None = Field(None, pattern=rf"^{NUMBERED}\.zip$")

    @classmethod
    def of(cls, package: Descriptor, issued: datetime | None = None) -> Self:
        return cls(
            version=package.version,
            as_of=package.as_of,
            issued=issued,
            digest=package.digest,
            reasons=package.reasons,
        )

    @computed_field  # type: ignore[prop-decorator]
    @property
    def path(self) -> str:
        return f"{self.version}/"

    @property
    def number(self) -> Version:
        return Version.of(self.version)


class Index(JsonModel):
    name: str
    title: str
    description: str | None = None
    publisher: str | None = None
    homepage: str | None = None
    made_up: bool = False
    latest: str
    versions: tuple[Release, ...] = Field(min_length=1)
    """All releases, the newest first."""

    @property
    def newest(self) -> Release:
        return max(self.versions, key=lambda release: release.number)

    @classmethod
    def of(cls, newest: Descriptor, releases: Iterable[Release]) -> Self:
        return cls(
            name=newest.name,
            title=newest.title,
            description=newest.description,
            publisher=newest.publisher.title if newest.publisher else None,
            homepage=newest.homepage,
            made_up=newest.made_up,
            latest=newest.version,
            versions=tuple(sorted(releases, key=lambda release: release.number, reverse=True)),
        )
