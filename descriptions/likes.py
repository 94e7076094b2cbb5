"""Fill in each column that is `like` another with the fields that it does not state itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from descriptions.document import Document
from descriptions.model import DATASET_NAME, Column
from descriptions.problems import Malformed, did_you_mean
from descriptions.yaml_io.fields import entries, is_removed
from descriptions.yaml_io.syntax import Node

MAX_CHAIN = 20
"""How many columns a `like` may lead through."""

_INHERITED = Column.model_fields.keys() - {"name", "like", "unique", "nullable", "optional"}

_Fields = dict[str, Any]


@dataclass(frozen=True)
class ResolvedDocument(Document):
    """A description whose `fields` include what its columns inherit."""

    inherited: dict[str, _Fields] = field(default_factory=dict)
    """The fields that each column takes from another, by the column's name."""
    source: Document = field(kw_only=True)

    @cached_property
    def root(self) -> Node | None:
        return self.source.root

    @cached_property
    def fields(self) -> _Fields:
        own = self.source.fields
        if not self.inherited:
            return own
        columns = [
            c | self.inherited.get(str(c.get("name")), {}) if isinstance(c, dict) else c
            for c in own["columns"]
        ]
        return own | {"columns": columns}

    def without_inherited(self, fields: _Fields) -> _Fields:
        """Return edited fields as the file should state them, less what is still inherited."""

        def own(column: _Fields) -> _Fields:
            inherited = self.inherited.get(column["name"], {})
            return {name: v for name, v in column.items() if inherited.get(name) != v}

        return fields | {"columns": list(map(own, fields["columns"]))} if self.inherited else fields


def resolve_likes(document: Document) -> ResolvedDocument:
    """Follow each `like` through the descriptions beside this one, or raise `Malformed`."""
    folder, inherited, problems = _Folder(document), {}, []
    for loc, column in entries(document.fields, "columns"):
        if not isinstance(column.get("like"), str):
            continue
        taken: _Fields = {}
        try:
            for other in folder.chain(column):
                taken = other | taken
        except ValueError as error:
            problems.append(document.problem((*loc, "like"), str(error)))
        wanted = _INHERITED - column.keys()
        inherited[str(column.get("name"))] = {n: v for n, v in taken.items() if n in wanted}
    if problems:
        raise Malformed(*problems)
    path, text, encoding = document.path, document.text, document.encoding
    return ResolvedDocument(path, text, encoding, inherited, source=document)


class _Folder:
    """The columns of the descriptions beside a document. Each file is read once, when needed."""

    def __init__(self, document: Document) -> None:
        self._path = document.path
        self._columns = {document.path.stem: _columns_of(document)}

    def chain(self, column: _Fields) -> Iterator[_Fields]:
        """Yield the column that this one is like, then the one that that is like, and so on."""
        seen = [f"{self._path.stem}.{column.get('name')}"]
        while isinstance(like := column.get("like"), str):
            if like in seen:
                raise ValueError(f"goes round in a circle: {' -> '.join([*seen, like])}")
            if len(seen) > MAX_CHAIN:
                raise ValueError(f"leads through more than the limit of {MAX_CHAIN} columns")
            seen.append(like)
            column = self._column(like)
            yield column

    def _column(self, like: str) -> _Fields:
        """Return the column named as `dataset.column`, where either name may hold dots too."""
        splits = [
            (like[: dot.start()], like[dot.end() :]) for dot in re.finditer(r"\.", like[:101])
        ]
        if not splits:
            raise ValueError(f"expected dataset.column, such as {self._path.stem}.{like}")
        described = [(dataset, name) for dataset, name in splits if self._read(dataset)]
        for dataset, name in described:
            if column := self._columns[dataset].get(name):
                if is_removed(column):
                    raise ValueError(f"{like} is marked removed")
                return column
        if described:
            dataset, name = described[-1]
            hint = did_you_mean(name, self._columns[dataset])
            raise ValueError(f"{name!r} names no column of {dataset}{hint}")
        hint = did_you_mean(splits[0][0], (path.stem for path in self._path.parent.glob("*.yaml")))
        raise ValueError(f"{splits[0][0]!r} names no described dataset{hint}")

    def _read(self, dataset: str) -> bool:
        """Read a dataset's description, and return whether it has one."""
        path = self._path.parent / f"{dataset}.yaml"
        if dataset not in self._columns and re.fullmatch(DATASET_NAME, dataset) and path.is_file():
            try:
                self._columns[dataset] = _columns_of(Document.read(path))
            except Malformed as error:
                raise ValueError(f"{dataset} cannot be read: {error.problems[0]}") from None
        return dataset in self._columns


def _columns_of(document: Document) -> dict[str, _Fields]:
    return {str(column.get("name")): column for _, column in entries(document.fields, "columns")}
