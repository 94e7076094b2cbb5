"""Read a description file."""

from pathlib import Path

import yaml

from descriptions.model import Description


class DescriptionError(Exception):
    """A description is missing or malformed. The message says where, and what to run or fix."""


def description_path(folder: Path, dataset: str) -> Path:
    return folder / f"{dataset}.yaml"


def read_description(path: Path) -> Description:
    """The description in a file. Unwritten prose is allowed; anything malformed is not."""
    try:
        return Description.model_validate(yaml.safe_load(path.read_bytes()))
    except FileNotFoundError:
        raise DescriptionError(
            f"{path.stem} has no description at {path}\nrun: ridescore describe {path.stem}"
        ) from None
    except (yaml.YAMLError, ValueError) as error:
        raise DescriptionError(f"{path}: {error}") from None
