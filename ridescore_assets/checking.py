"""Check a file against its dataset's description."""

from pathlib import Path

from asset_checks.checking import check_table
from asset_checks.findings import Finding
from asset_checks.references import Unavailable
from descriptions.model import Description
from descriptions.reading import description_path, read_description
from descriptions.table import Table
from ridescore_assets.errors import DataError
from ridescore_assets.readers.opening import open_described


def check_file(dataset: str, path: Path, descriptions: Path, datasets: Path) -> list[Finding]:
    """The file's findings.

    A dataset that it references is the one built in `datasets`, or else a file of that name and
    the same extension beside it.
    """

    def opened(name: str, file: Path) -> tuple[Description, Table]:
        description = read_description(description_path(descriptions, name))
        return description, open_described(file, description)

    def referenced(name: str) -> tuple[Description, Table]:
        places = dict.fromkeys([datasets / f"{name}.parquet", path.with_name(name + path.suffix)])
        for place in filter(Path.is_file, places):
            try:
                return opened(name, place)
            except DataError as error:
                raise Unavailable(error) from None
        raise Unavailable(f"it is not built: there is no {' or '.join(map(str, places))}")

    return check_table(*opened(dataset, path), referenced)
