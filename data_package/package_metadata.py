"""The descriptor's fields for the package as a whole: its title, publisher, licence and sources."""

import re
from typing import Any

from data_package.bundle import Plan, RawFile
from data_package.dataset import unwrapped
from data_package.descriptor import PUBLISHER, Contributor, Descriptor, Licence, SourceEntry
from data_package.manifest import Manifest
from data_package.paragraphs import paragraphs
from ridescore_core import public_url

_ADDRESS = re.compile(r"https?://[!-Z^-~]+", re.IGNORECASE)


def manifest_fields(manifest: Manifest) -> dict[str, Any]:
    """Return the descriptor's fields that come from the manifest alone."""
    publisher, licence = manifest.publisher, manifest.licence
    given = manifest.model_dump(mode="json", exclude_defaults=True)
    return {
        "title": unwrapped(manifest.title) or manifest.name,
        "description": "\n\n".join(paragraphs(manifest.description)) or None,
        "homepage": manifest.url,
        "keywords": manifest.keywords or None,
        "identifier": unwrapped(manifest.identifier),
        "frequency": manifest.frequency,
        "spatial": manifest.spatial,
        "temporal": manifest.temporal and "/".join(str(end or "..") for end in manifest.temporal),
        "made_up": manifest.made_up,
        "map": given.get("map"),
        "fact_labels": given.get("facts"),
        "licenses": (Licence(name=licence.name, title=licence.title, path=licence.url),),
        "contributors": (
            Contributor(
                title=publisher.name, roles=(PUBLISHER,), path=publisher.url, email=publisher.email
            ),
            *(Contributor(title=s.title, roles=("source",), path=s.url) for s in manifest.sources),
        ),
    }


def edited_metadata(before: Descriptor, plan: Plan) -> list[str]:
    """Return the names of the package's own fields that differ from the earlier descriptor's.

    A descriptor with no publisher was written before there were manifests, and is not compared.
    """
    if not before.publisher:
        return []
    fields = [
        name for name, now in manifest_fields(plan.manifest).items() if getattr(before, name) != now
    ]
    credits = {each.file: (each.title, each.credit) for each in before.sources or ()}
    kept = (each for each in plan.raw_files if each.file in credits)
    return fields + ["sources"] * any(credits[k.file] != (k.title, k.credit) for k in kept)


def sources(plan: Plan) -> tuple[SourceEntry, ...]:
    """Return an entry for each raw file, or else for each source that the manifest credits."""
    credited = (SourceEntry(title=each.title, path=each.url) for each in plan.manifest.sources)
    return tuple(map(_source_entry, plan.raw_files)) or tuple(credited)


def _source_entry(source: RawFile) -> SourceEntry:
    """Describe a raw file. URLs lose their login and query, which may be secret."""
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
