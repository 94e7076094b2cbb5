"""Tell which standard a file follows, and read its seeds."""

import json
from pathlib import Path

from descriptions.document import Document
from descriptions.problems import DescriptionError, did_you_mean
from descriptions.standards.dbt import manifest_seeds
from descriptions.standards.odcs import contract_seeds
from descriptions.standards.seed import Fields, Seed, settle_references
from descriptions.standards.table_schema import package_seeds, schema_seed
from ridescore_core import CannotRun


def read_seeds(path: Path, dataset: str | None = None) -> list[Seed]:
    """Return a seed for each table in a file, or for `dataset`, which may rename a lone table."""
    content = _read(path)

    def read_beside(location: str) -> Fields | None:
        files = (path.parent / location, path.parent / location.rpartition("/")[2])
        return next((_read(file) for file in files if file.is_file()), None)

    try:
        if "fields" in content:
            name = dataset or content.get("name") or path.name.partition(".")[0]
            seeds = [schema_seed(content, name)]
        elif "resources" in content:
            seeds = package_seeds(content, read_beside)
        elif content.get("kind") == "DataContract":
            seeds = contract_seeds(content)
        elif "nodes" in content:
            seeds = manifest_seeds(content)
        else:
            raise ValueError("it is no Table Schema, Data Package, ODCS contract or dbt manifest")
        settle_references(seeds)
    except KeyError as error:
        raise DescriptionError(f"{path} cannot be used: an entry lacks {error}") from None
    except (ValueError, TypeError, AttributeError, IndexError) as error:
        raise DescriptionError(f"{path} cannot be used: {error}") from None
    if not seeds:
        raise DescriptionError(f"{path} holds no table")
    names = [seed.dataset for seed in seeds]
    if dataset is None or dataset in names:
        return [seed for seed in seeds if dataset in (None, seed.dataset)]
    if names[1:] or "nodes" in content:
        hint = did_you_mean(dataset, names) or f"; it has {', '.join(names)}"
        raise CannotRun(f"{path} has no table {dataset}{hint}")
    seeds[0].dataset = dataset
    for reference in seeds[0].references:
        if reference["dataset"] == names[0]:
            reference["dataset"] = dataset
    return seeds


def _read(path: Path) -> Fields:
    if path.suffix.lower() != ".json":
        return Document.read(path).fields
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise DescriptionError(f"{path} is not valid JSON: {error}") from None
    return content if isinstance(content, dict) else {}
