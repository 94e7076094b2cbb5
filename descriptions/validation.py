"""Validate a folder of descriptions without reading any data."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from descriptions.consistency import column_types, contradictions
from descriptions.document import Document
from descriptions.field_errors import field_problems
from descriptions.files import description_in
from descriptions.likes import ResolvedDocument, resolve_likes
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
            document = resolve_likes(Document.read(path))
            for find in (field_problems, contradictions, _unwritten, _unused_tolerances):
                problems += find(document)
            problems += _mistyped_rules(document)
            documents[path.stem] = document
        except Malformed as error:
            problems += error.problems
    for readable in filter(None, documents.values()):
        problems += _broken_references(readable, documents)
    return sorted(problems)


def _unwritten(document: ResolvedDocument) -> Iterator[Problem]:
    if not document.fields.get("columns") and "geometry" not in document.fields:
        message = "missing; `ridescore describe` writes them from the data"
        yield document.problem(("columns",), message)
    for loc, message in unwritten_fields(document.fields, document.inherited):
        yield document.problem(loc, message)


def _mistyped_rules(document: ResolvedDocument) -> Iterator[Problem]:
    """Report the SQL rules that DuckDB cannot bind, once the description is well formed."""
    if not document.fields.get("rules"):
        return
    from descriptions.sql import parse_condition, type_error

    try:
        description = description_in(document.source)
    except Malformed:
        return
    types = description.types
    for index, rule in enumerate(description.rules):
        if error := type_error(parse_condition(rule.sql, types), rule.by, types):
            yield document.problem(("rules", index, "sql"), error)


def _unused_tolerances(document: ResolvedDocument) -> Iterator[Problem]:
    """Report each `tolerate` that applies to no rule, which its author cannot have meant."""
    key = names(document.fields.get("key"))
    for loc, column in entries(document.fields, "columns"):
        inherited = document.inherited.get(str(column.get("name")), {})
        has_rule = column.keys() & {"range", "values", "pattern", "length"}
        if "tolerate" not in column.keys() - inherited or has_rule or as_bool(column.get("unique")):
            continue
        if column.get("name") in key:
            yield document.problem((*loc, "tolerate"), "a key tolerates nothing")
        elif as_bool(column.get("nullable")) is not False:
            message = "has nothing to tolerate; it goes with `nullable: false`, `range` or the like"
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
            to, other_types = names(reference.get("to")), column_types(other.fields)
            key = to or names(other.fields.get("key"))
            if to and (error := _target_error(to, other)):
                yield document.problem((*loc, "to"), error)
                continue
            if len(key) != len(columns):
                target = "`to`" if to else f"the key of {dataset}"
                message = f"{columns} cannot match {target}, which is {key}"
                yield document.problem((*loc, "columns"), message)
                continue
            for index, (ours, theirs) in enumerate(zip(columns, key, strict=True)):
                kinds = types.get(ours), other_types.get(theirs)
                if not _comparable(*kinds):
                    message = f"{ours!r} is {kinds[0]}, but {theirs!r} in {dataset} is {kinds[1]}"
                    yield document.problem((*loc, "columns", index), message)


def _target_error(to: list[str], other: Document) -> str | None:
    """Return why these columns do not identify a row of the other dataset, if they do not."""
    dataset, types = other.path.stem, column_types(other.fields)
    for name in to:
        if name not in types:
            return f"{name!r} names no column of {dataset}{did_you_mean(name, types)}"
    if len(set(to)) < len(to):
        return f"{to} repeats a column"
    unique = [names(other.fields.get("key"))]
    unique += [
        names(c.get("name"))
        for _, c in entries(other.fields, "columns")
        if as_bool(c.get("unique"))
    ]
    if any(columns and set(columns) <= set(to) for columns in unique):
        return None
    return f"{to} is not unique in {dataset}; name its key, or a column with `unique: true`"


def _comparable(ours: str | None, theirs: str | None) -> bool:
    """Return whether two types can be compared. An unknown one passes, being reported already."""
    kinds = {ours, theirs}
    return len(kinds) == 1 or kinds <= set(NUMERIC_TYPES) or not kinds <= set(COLUMN_TYPES)
