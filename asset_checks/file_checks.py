"""Check a file against its dataset's description."""

from pathlib import Path

from asset_checks.checker import check_table
from asset_checks.disagreements import Disagreement
from asset_checks.references import Unavailable
from descriptions.data import open_described
from descriptions.files import description_path, read_description
from descriptions.model import Description
from table_io.errors import DataError
from table_io.table import Table


def check_file(dataset: str, path: Path, descriptions: Path, datasets: Path) -> list[Disagreement]:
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
