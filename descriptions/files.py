"""Read a description file."""

import re
from pathlib import Path

from descriptions.consistency import contradictions
from descriptions.document import Document
from descriptions.field_errors import NAME_RULE, field_problems
from descriptions.likes import resolve_likes
from descriptions.model import DATASET_NAME, Description
from descriptions.problems import DescriptionError, Malformed, Undescribed


def description_path(folder: Path, dataset: str) -> Path:
    """Return the path of a dataset's description, refusing a name that is no file name."""
    if not re.fullmatch(DATASET_NAME, dataset):
        raise DescriptionError(f"{dataset!r} cannot be used: {NAME_RULE}")
    return folder / f"{dataset}.yaml"


def read_description(path: str | Path) -> Description:
    """Return the description in a file. A draft is accepted, and a malformed file raises."""
    return description_in(read_document(Path(path)))


def read_document(path: Path) -> Document:
    try:
        return Document.read(path)
    except FileNotFoundError:
        raise Undescribed(f"{path.stem} has no description at {path}") from None


def description_in(document: Document) -> Description:
    """Return the description in a document, or raise `Malformed` with every problem."""
    document = resolve_likes(document)
    if problems := [*field_problems(document), *contradictions(document)]:
        raise Malformed(*problems)
    return Description.model_validate(document.fields)
