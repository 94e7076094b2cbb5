"""`versions.json`: every version of a package, for programs and for the next build."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Self

from pydantic import Field, ValidationError, computed_field

from data_package.descriptor import Descriptor, Hash, JsonModel, marked
from data_package.stores.base import Store, display_name
from data_package.version import NUMBERED, Version
from ridescore_core import DataError, printable

INDEX = "versions.json"
LATEST_ARCHIVE = "latest.zip"
MAX_INDEX_BYTES = 32 * 2**20
UNKNOWN_DIGEST = f"sha256:{'0' * 64}"
"""The digest of a version that was withdrawn when too little of it was there to tell."""


class Withdrawal(JsonModel):
    at: datetime
    reason: str


class Release(JsonModel):
    """One published version, as the index lists it."""

    version: str = Field(pattern=f"^{NUMBERED}$")
    as_of: date
    issued: datetime | None = None
    """When the version was issued. The package itself is reproducible, so it has no such time."""
    digest: Hash
    reasons: tuple[str, ...]
    made_up: bool | None = None
    """Earlier releases said this only of the index as a whole."""
    archive: str | None = Field(None, pattern=rf"^{NUMBERED}\.zip$")
    withdrawn: Withdrawal | None = None

    @classmethod
    def of(cls, package: Descriptor, issued: datetime | None = None) -> Self:
        return cls(
            version=package.version,
            as_of=package.as_of,
            issued=issued,
            digest=package.digest,
            reasons=package.reasons,
            made_up=package.made_up,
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
    latest: str | None = None
    """The newest version that was not withdrawn."""
    versions: tuple[Release, ...] = Field(min_length=1)
    """All releases, the newest first."""

    @classmethod
    def of(cls, newest: Descriptor) -> Self:
        """Return an index of one package, with its title and publisher."""
        return cls(
            name=newest.name,
            title=newest.title,
            description=newest.description,
            publisher=newest.publisher.title if newest.publisher else None,
            homepage=newest.homepage,
            made_up=newest.made_up,
            latest=newest.version,
            versions=(Release.of(newest),),
        )

    def marked_title(self, release: Release | None = None) -> str:
        """Return the title, which says so if the release, by default the newest, is made up."""
        stated = release.made_up if release else None
        return marked(self.title, self.made_up if stated is None else stated)

    def listing(self, releases: Iterable[Release]) -> Self:
        """Return this index with other releases."""
        versions = tuple(sorted(releases, key=lambda release: release.number, reverse=True))
        latest = next((each.version for each in versions if not each.withdrawn), None)
        return self.model_copy(update={"versions": versions, "latest": latest})


class Withdrawn(DataError):
    """The version that was asked for has been withdrawn."""

    def __init__(self, release: Release) -> None:
        assert release.withdrawn
        at, reason = release.withdrawn.at, printable(release.withdrawn.reason)
        super().__init__(f"version {release.version} was withdrawn on {at:%Y-%m-%d}: {reason}")


def read_index(store: Store) -> Index:
    """Return a packages folder's index as it is stored, or raise `NotFound`."""
    try:
        return Index.model_validate_json(store.read(INDEX, MAX_INDEX_BYTES))
    except ValidationError:
        raise DataError(
            f"{display_name(store.at(INDEX))} is damaged, or is no index of a package's versions"
        ) from None
