"""Describe a package to search engines, in schema.org's terms, and to portals, in DCAT-US 1.1."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from data_package.descriptor import DESCRIPTOR, DatasetEntry, Descriptor
from data_package.index import Index
from data_package.site.formatting import credits
from data_package.site.spreadsheets import csv_path
from data_package.version import DRAFT

CATALOGUE = "data.json"
MAX_DESCRIPTION = 5000
"""Google Dataset Search takes a description of 50 to 5,000 characters."""
_DCAT_US = "https://project-open-data.cio.gov/v1.1/schema"


def dataset_markup(package: Descriptor, files: Collection[str]) -> dict[str, Any]:
    """Return a version as a schema.org `Dataset`, with those of `files` that are its data."""
    assert package.publisher and package.version != DRAFT
    publisher = _without_empty(name=package.publisher.title, url=package.publisher.path)
    licence = package.licenses[0]
    place: dict[str, Any] | None = None
    if isinstance(package.spatial, tuple):
        west, south, east, north = package.spatial
        place = {"geo": {"@type": "GeoShape", "box": f"{south} {west} {north} {east}"}}
    elif package.spatial:
        place = {"name": package.spatial}
    return {"@context": "https://schema.org/", "@type": "Dataset"} | _without_empty(
        name=package.marked_title,
        description=_description(package)[:MAX_DESCRIPTION],
        url=package.url(f"{package.version}/"),
        version=package.version,
        identifier=package.identifier_text,
        keywords=package.keywords,
        license=licence.path or {"@type": "CreativeWork", "name": licence.title or licence.name},
        creator={"@type": "Organization", **publisher},
        publisher={"@type": "Organization", **publisher},
        isBasedOn=[
            {"@type": "CreativeWork", **_without_empty(name=name, url=url)}
            for name, url in credits(package).items()
        ],
        spatialCoverage=place and {"@type": "Place", **place},
        temporalCoverage=package.temporal,
        variableMeasured=[
            {"@type": "PropertyValue", "name": field.title or field.name}
            | _without_empty(description=field.description, unitText=field.unit)
            for resource in package.resources
            for field in resource.table_schema.fields
        ],
        distribution=[
            {
                "@type": "DataDownload",
                "name": resource.title or resource.name,
                "encodingFormat": media_type,
                "contentUrl": package.url(f"{package.version}/{path}") or path,
            }
            for resource, path, _, media_type in _downloads(package, files)
        ],
    )


def catalogue(index: Index, newest: Descriptor | None) -> bytes:
    """Return `data.json`, which lists the newest version that was not withdrawn, if any."""
    document = {
        "@context": f"{_DCAT_US}/catalog.jsonld",
        "@type": "dcat:Catalog",
        "conformsTo": _DCAT_US,
        "describedBy": f"{_DCAT_US}/catalog.json",
        "dataset": [_record(index, newest)] if newest else [],
    }
    return (json.dumps(document, indent=2) + "\n").encode()


def _record(index: Index, package: Descriptor) -> dict[str, Any]:
    def address(path: str) -> str:
        return package.url(path) or f"./{path}"

    times = {each.version: each.issued and each.issued.isoformat() for each in index.versions}
    publisher = package.publisher.title if package.publisher else package.title
    email = package.publisher and package.publisher.email
    spatial = package.spatial
    return {"@type": "dcat:Dataset"} | _without_empty(
        identifier=package.identifier_text or package.name,
        title=package.marked_title,
        description=_description(package),
        keyword=package.keywords or [each.name for each in package.resources],
        issued=times[index.versions[-1].version],
        modified=times[package.version] or str(package.as_of),
        publisher={"@type": "org:Organization", "name": publisher},
        contactPoint={"@type": "vcard:Contact"}
        | _without_empty(fn=publisher, hasEmail=email and f"mailto:{email}"),
        accessLevel="public",
        license=package.licenses[0].path,
        accrualPeriodicity=package.frequency,
        spatial=",".join(map(str, spatial)) if isinstance(spatial, tuple) else spatial,
        # The standard has no open end.
        temporal=package.temporal and package.temporal.replace("..", str(package.as_of)),
        landingPage=address("index.html"),
        describedBy=address(f"{package.version}/{DESCRIPTOR}"),
        describedByType="application/json",
        distribution=[
            {
                "@type": "dcat:Distribution",
                "title": resource.name,  # which a watcher follows from one version to the next
                "description": resource.title or resource.name,
                "format": file_format,
                "mediaType": media_type,
                "downloadURL": address(f"{package.version}/{path}"),
            }
            for resource, path, file_format, media_type in _downloads(package, package.files)
        ],
    )


def _downloads(
    package: Descriptor, files: Collection[str]
) -> Iterator[tuple[DatasetEntry, str, str, str]]:
    """Yield each data file's dataset, path, format and media type."""
    for resource in package.resources:
        yield resource, resource.path, "Parquet", resource.mediatype
        if (path := csv_path(package, resource.name)) in files:
            yield resource, path, "CSV", "text/csv"


def _description(package: Descriptor) -> str:
    """Return the package's description, with its date and datasets."""
    titles = "; ".join(each.title or each.name for each in package.resources)
    contents = f"Version {package.version} has data as of {package.as_of}. Its datasets: {titles}."
    warning = "This data is made up." if package.made_up else None
    return "\n\n".join(filter(None, (warning, package.description, contents)))


def _without_empty(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
