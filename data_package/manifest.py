"""Who a package is from: its title, licence, credit and sources."""

import re
from dataclasses import dataclass

from data_package.bundle import BundledSource
from data_package.descriptor import Contributor, Licence, Source
from table_io.addresses import public_url


@dataclass(frozen=True)
class Imprint:
    title: str
    description: str
    licence: Licence
    contributors: tuple[Contributor, ...] | None


REAL = Imprint(
    title="RideScore DC",
    description=(
        "How safe each street block in Washington, DC is to cycle, with the street and crash "
        "records behind the scores. Derived from data of the District Department of "
        "Transportation, published through Open Data DC."
    ),
    licence=Licence(
        name="CC-BY-4.0",
        title="Creative Commons Attribution 4.0 (CC BY 4.0)",
        path="https://creativecommons.org/licenses/by/4.0/",
    ),
    contributors=(
        Contributor(title="District Department of Transportation", roles=("rightsHolder",)),
        Contributor(title="Open Data DC", roles=("distributor",)),
    ),
)
SAMPLE = Imprint(
    title="RideScore DC sample (made-up data)",
    description=(
        "This sample is made up. Its streets, crashes and scores come from a generator, in the "
        "form of the real datasets, and say nothing about any real place."
    ),
    licence=Licence(
        name="CC0-1.0",
        title="Creative Commons Zero 1.0 (CC0 1.0)",
        path="https://creativecommons.org/publicdomain/zero/1.0/",
    ),
    contributors=None,
)

_ADDRESS = re.compile(r"https?://[!-Z^-~]+", re.IGNORECASE)


def public_source(source: BundledSource) -> Source:
    """An address is published without its login and query, either of which may hold a secret."""
    origin = source.url and _ADDRESS.sub(lambda url: public_url(url[0]), source.url)
    is_address = _ADDRESS.fullmatch(origin or "")
    return Source(
        title=source.title,
        path=origin if is_address else None,
        origin=None if is_address else origin,
        file=source.file,
        hash=f"sha256:{source.sha256}",
        fetched_at=source.fetched_at,
    )
