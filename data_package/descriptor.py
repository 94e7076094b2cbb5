"""The model of `datapackage.json`: Data Package v2, with our additions under `ridescore:`.

One model writes the file, reads it back and yields our profile. It must go on reading every package
that was ever published: a field that is added later needs a default, or a new grammar version.
Class names and class docstrings would be written into the profile, and so into every package.
"""

import re
from datetime import date
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field

from data_package.coverage import Box
from data_package.version import DRAFT, NUMBERED, VersionPart
from descriptions import GRAMMAR_VERSION, Value
from table_io import ColumnType

DESCRIPTOR = "datapackage.json"
PROFILE = "ridescore-profile.json"
PUBLISHER = "publisher"
STANDARD = "https://datapackage.org/profiles/2.0/datapackage.json"

Hash = Annotated[str, Field(pattern="^sha256:[0-9a-f]{64}$")]


class JsonModel(BaseModel):
    model_config = ConfigDict(
        frozen=True, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    def as_json(self) -> str:
        return self.model_dump_json(indent=2, exclude_none=True) + "\n"


class Category(JsonModel):
    value: Value
    label: str | None = None


class Constraints(JsonModel):
    required: bool
    unique: bool | None = None
    minimum: int | float | str | None = None
    maximum: int | float | str | None = None
    min_length: int | None = Field(None, alias="minLength")
    max_length: int | None = Field(None, alias="maxLength")
    pattern: str | None = None
    enum: tuple[Value, ...] | None = None


class FieldGeometry(JsonModel):
    types: tuple[str, ...]
    crs: str


class SchemaField(JsonModel):
    name: str
    type: str
    title: str | None = None
    description: str | None = None
    constraints: Constraints
    categories: tuple[Category, ...] | None = None
    missing_values: tuple[str, ...] | None = Field(None, alias="missingValues")
    stored_as: ColumnType = Field(alias="ridescore:type")
    unit: str | None = Field(None, alias="ridescore:unit")
    source: str | None = Field(None, alias="ridescore:source")
    geometry: FieldGeometry | None = Field(None, alias="ridescore:geometry")
    values: tuple[Category, ...] | None = Field(None, alias="ridescore:values")
    tags: tuple[str, ...] | None = Field(None, alias="ridescore:tags")

    @property
    def listed(self) -> tuple[Category, ...]:
        """The described values, whether or not the standard lets them be `categories`."""
        return self.categories or self.values or ()


class ForeignTarget(JsonModel):
    resource: str
    fields: tuple[str, ...]


class ForeignKey(JsonModel):
    fields: tuple[str, ...]
    reference: ForeignTarget


class SchemaRule(JsonModel):
    name: str
    description: str | None = None
    sql: str
    by: tuple[str, ...] | None = None
    tolerate: int | str | None = None


class TableSchema(JsonModel):
    fields: tuple[SchemaField, ...]
    primary_key: tuple[str, ...] | None = Field(None, alias="primaryKey")
    foreign_keys: tuple[ForeignKey, ...] | None = Field(None, alias="foreignKeys")
    missing_values: tuple[str, ...] = Field(alias="missingValues")
    rules: tuple[SchemaRule, ...] | None = Field(None, alias="ridescore:rules")


class DatasetEntry(JsonModel):
    name: str
    title: str | None = None
    description: str | None = None
    type: str
    path: str
    format: str
    mediatype: str
    hash: Hash
    rows: int = Field(alias="ridescore:rows")
    description_file: str = Field(alias="ridescore:description")
    facts: dict[str, int | float] = Field(alias="ridescore:facts")
    code: str | None = Field(None, alias="ridescore:code")
    tolerated: tuple[str, ...] = Field((), alias="ridescore:tolerated")
    # The digest of the values, under the hash of the file that gave it. It saves the next version
    # from sorting this one again.
    values: dict[str, str] = Field({}, alias="ridescore:values")
    table_schema: TableSchema = Field(alias="schema")


class Licence(JsonModel):
    name: str
    title: str | None = None
    path: str | None = None


class Contributor(JsonModel):
    title: str
    roles: tuple[str, ...]
    path: str | None = None
    email: str | None = None


class SourceEntry(JsonModel):
    title: str
    path: str | None = None
    origin: str | None = Field(None, alias="ridescore:origin")
    credit: str | None = Field(None, alias="ridescore:credit")
    file: str | None = Field(None, alias="ridescore:file")
    hash: str | None = Field(None, alias="ridescore:hash")
    fetched_at: str | None = Field(None, alias="ridescore:fetched_at")


class RowGroup(JsonModel):
    count: int
    # The keys of some rows, which only packages of earlier releases have.
    examples: tuple[str, ...] = Field((), exclude=True)


class RowChanges(JsonModel):
    added: RowGroup
    removed: RowGroup
    changed: RowGroup
    changed_by_column: dict[str, int]


class Edit(JsonModel):
    field: str
    old: str | None = None
    new: str | None = None


class Change(JsonModel):
    part: VersionPart
    dataset: str
    column: str | None = None
    summary: str
    rows: RowChanges | None = None
    edits: tuple[Edit, ...] = ()
    method: bool = False

    @property
    def reason(self) -> str:
        return f"{self.part}: {self.dataset}: {self.summary}"


class Hold(JsonModel):
    id: str
    reasons: tuple[str, ...]


class PastCounts(JsonModel):
    rows: int
    filled: dict[str, int]


class Descriptor(JsonModel):
    standard: str = Field(alias="$schema")
    name: str
    title: str
    description: str | None = None
    homepage: str | None = None
    identifier: str | None = Field(None, alias="id")
    keywords: tuple[str, ...] | None = None
    version: str = Field(pattern=f"^({DRAFT}|{NUMBERED})$")
    licenses: tuple[Licence, ...] = Field(min_length=1)
    contributors: tuple[Contributor, ...] | None = None
    sources: tuple[SourceEntry, ...] | None = None
    grammar: int = Field(alias="ridescore:grammar", strict=True, ge=1, le=GRAMMAR_VERSION)
    profile: str = Field(alias="ridescore:profile")
    digest: Hash = Field(alias="ridescore:digest")
    made_up: bool = Field(alias="ridescore:sample")
    as_of: date = Field(alias="ridescore:snapshot")
    date_source: str | None = Field(None, alias="ridescore:dated_by")
    frequency: str | None = Field(None, alias="ridescore:frequency")
    spatial: str | Box | None = Field(None, alias="ridescore:spatial")
    temporal: str | None = Field(None, alias="ridescore:temporal")
    draft_because: tuple[str, ...] = Field(alias="ridescore:draft_because")
    previous: str | None = Field(None, alias="ridescore:previous")
    changes: tuple[Change, ...] = Field(alias="ridescore:changes")
    map: dict[str, Any] | None = Field(None, alias="ridescore:map")
    fact_labels: dict[str, Any] | None = Field(None, alias="ridescore:fact_labels")
    accepted: Hold | None = Field(None, alias="ridescore:accepted")
    # Each dataset's counts in this version and those before, since a hold was last accepted.
    past: dict[str, tuple[PastCounts, ...]] | None = Field(None, alias="ridescore:past")
    files: dict[str, Hash] = Field(alias="ridescore:files")
    resources: tuple[DatasetEntry, ...] = Field(min_length=1)

    @property
    def marked_title(self) -> str:
        return marked(self.title, self.made_up, self.version == DRAFT)

    @property
    def identifier_text(self) -> str | None:
        """The identifier, which is given as a URL if it is a DOI."""
        doi = re.fullmatch(r"(?:doi: ?)?(10\.\d{4,}/\S+)", self.identifier or "", re.IGNORECASE)
        return f"https://doi.org/{quote(doi[1], safe='/():;')}" if doi else self.identifier

    def url(self, path: str) -> str | None:
        """Return the web address of a path in the packages folder, if this is published at one."""
        if not self.homepage or self.version == DRAFT:
            return None
        return quote(self.homepage.rstrip("/"), safe=":/%[]~+,=") + f"/{quote(path)}"

    @property
    def publisher(self) -> Contributor | None:
        return next((each for each in self.contributors or () if PUBLISHER in each.roles), None)

    @property
    def credited(self) -> list[Contributor]:
        """The contributors who supplied the sources."""
        return [each for each in self.contributors or () if PUBLISHER not in each.roles]

    @property
    def reasons(self) -> tuple[str, ...]:
        """The reasons for the package's version, or for its being a draft."""
        moved = tuple(change.reason for change in self.changes) or ("the first package",)
        accepted = self.accepted.reasons if self.accepted else ()
        return self.draft_because or (*moved, *(f"accepted: {reason}" for reason in accepted))

    @property
    def hashes(self) -> dict[str, str]:
        """The hash of every file in the package but the descriptor itself, by path."""
        return self.files | {resource.path: resource.hash for resource in self.resources}


def marked(title: str, made_up: bool, is_draft: bool = False) -> str:
    """Return a title that says, once, if its package is a draft or its data is made up."""
    marks = ["draft"] * is_draft + ["made-up data"] * (made_up and "made-up data" not in title)
    return f"{title} ({', '.join(marks)})" if marks else title


def profile(grammar: int = GRAMMAR_VERSION) -> dict[str, Any]:
    """Return the JSON Schema of our additions, which applies offline beside the standard's."""
    schema = Descriptor.model_json_schema(ref_template="#/definitions/{model}")
    schema["definitions"] = schema.pop("$defs")
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **schema,
        "title": f"Described data package, grammar {grammar}",
        "description": f"What such a package must hold, in addition to {STANDARD}.",
    }
