"""Validate a folder of descriptions without reading any data."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from descriptions.consistency import column_types, contradictions
from descriptions.document import Document
from descriptions.field_errors import field_problems
from descriptions.markers import unwritten_fields
from descriptions.problems import Malformed, Problem, did_you_mean
from descriptions.yaml_io.fields import as_bool, entries, names
from table_io import COLUMN_TYPES, NUMERIC_TYPES

_OTHER_FILES = ("package.yaml", "watch.yaml", "dagster.yaml", "workspace.yaml")


def description_files(folder: Path) -> list[Path]:
    """Return the folder's YAML files, except hidden ones and known configuration files."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in (".yaml", ".yml")
        and not path.name.startswith(".")
        and path.name not in _OTHER_FILES
    )


def validate(paths: Sequence[Path]) -> list[Problem]:
    """Return every problem in these descriptions and in the references between them."""
    problems: list[Problem] = []
    documents: dict[str, Document | None] = {}
    for path in paths:
        if path.suffix != ".yaml":
            problems.append(Problem(path, 1, 1, f"is never read; rename it to {path.stem}.yaml"))
            continue
        documents[path.stem] = None
        try:
            document = Document.read(path)
            for find in (field_problems, contradictions, _unwritten, _unused_tolerances):
                problems += find(document)
            documents[path.stem] = document
        except Malformed as error:
            problems += error.problems
    for readable in filter(None, documents.values()):
        problems += _broken_references(readable, documents)
    return sorted(problems)


def _unwritten(document: Document) -> Iterator[Problem]:
    if not document.fields.get("columns") and "geometry" not in document.fields:
        message = "missing; `ridescore describe` writes them from the data"
        yield document.problem(("columns",), message)
    for loc, message in unwritten_fields(document.fields):
        yield document.problem(loc, message)


def _unused_tolerances(document: Document) -> Iterator[Problem]:
    """Report each `tolerate` that applies to no rule, which its author cannot have meant."""
    key = names(document.fields.get("key"))
    for loc, column in entries(document.fields, "columns"):
        if "tolerate" not in column or "range" in column or "values" in column:
            continue
        if column.get("name") in key:
            yield document.problem((*loc, "tolerate"), "a key tolerates nothing")
        elif as_bool(column.get("nullable")) is not False:
            message = "has nothing to tolerate; it goes with `nullable: false`, `range` or `values`"
            yield document.problem((*loc, "tolerate"), message)


def _broken_references(
    document: Document, documents: Mapping[str, Document | None]
) -> Iterator[Problem]:
    types = column_types(document.fields)
    for loc, reference in entries(document.fields, "references"):
        dataset, columns = reference.get("dataset"), names(reference.get("columns"))
        if not isinstance(dataset, str):
            continue
        if dataset not in documents:
            message = f"{dataset!r} names no described dataset{did_you_mean(dataset, documents)}"
            yield document.problem((*loc, "dataset"), message)
        elif columns and (other := documents[dataset]):
            key, other_types = names(other.fields.get("key")), column_types(other.fields)
            if len(key) != len(columns):
                message = f"{columns} cannot match the key of {dataset}, which is {key}"
                yield document.problem((*loc, "columns"), message)
                continue
            for index, (ours, theirs) in enumerate(zip(columns, key, strict=True)):
                kinds = types.get(ours), other_types.get(theirs)
                if not _comparable(*kinds):
                    message = f"{ours!r} is {kinds[0]}, but {theirs!r} in {dataset} is {kinds[1]}"
                    yield document.problem((*loc, "columns", index), message)


def _comparable(ours: str | None, theirs: str | None) -> bool:
    """Return whether two types can be compared. An unknown one passes, being reported already."""
    kinds = {ours, theirs}
    return len(kinds) == 1 or kinds <= set(NUMERIC_TYPES) or not kinds <= set(COLUMN_TYPES)
