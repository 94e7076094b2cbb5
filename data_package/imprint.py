"""Who a package is from, as its descriptor says it: title, publisher, licence and sources."""

import re
from typing import Any

from data_package.bundle import Bundle, RawFile
from data_package.dataset import prose
from data_package.descriptor import PUBLISHER, Contributor, Descriptor, Licence, SourceEntry
from data_package.paragraphs import paragraphs
from table_io.addresses import public_url

_ADDRESS = re.compile(r"https?://[!-Z^-~]+", re.IGNORECASE)


def imprint(bundle: Bundle) -> dict[str, Any]:
    """The descriptor's fields that come from the manifest alone."""
    said = bundle.manifest
    publisher, licence = said.publisher, said.licence
    return {
        "title": prose(said.title) or said.name,
        "description": "\n\n".join(paragraphs(said.description)) or None,
        "homepage": said.url,
        "map": said.map and said.map.model_dump(mode="json", exclude_defaults=True),
        "licenses": (Licence(name=licence.name, title=licence.title, path=licence.url),),
        "contributors": (
            Contributor(
                title=publisher.name, roles=(PUBLISHER,), path=publisher.url, email=publisher.email
            ),
            *(Contributor(title=s.title, roles=("source",), path=s.url) for s in said.sources),
        ),
    }


def edited_imprint(before: Descriptor, bundle: Bundle) -> list[str]:
    """The fields that differ. A package that names no publisher had no manifest to differ from."""
    if not before.publisher:
        return []
    return [field for field, now in imprint(bundle).items() if getattr(before, field) != now]


def sources(bundle: Bundle) -> tuple[SourceEntry, ...]:
    credited = (SourceEntry(title=each.title, path=each.url) for each in bundle.manifest.sources)
    return tuple(map(_public, bundle.raw_files)) or tuple(credited)


def _public(source: RawFile) -> SourceEntry:
    """An address is published without its login and query, either of which may hold a secret."""
    origin = source.url and _ADDRESS.sub(lambda url: public_url(url[0]), source.url)
    is_address = _ADDRESS.fullmatch(origin or "")
    return SourceEntry(
        title=source.title,
        path=origin if is_address else None,
        origin=None if is_address else origin,
        credit=source.credit,
        file=source.file,
        hash=f"sha256:{source.sha256}",
        fetched_at=source.fetched_at,
    )
