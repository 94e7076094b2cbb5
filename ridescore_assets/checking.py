"""Check a file against its dataset's description."""

from pathlib import Path

from asset_checks.checking import check_table
from asset_checks.findings import Finding
from asset_checks.references import Unavailable
from descriptions.model import Description
from descriptions.reading import description_path, read_description
from descriptions.table import Table
from ridescore_assets.errors import DataError
from ridescore_assets.readers.opening import open_table
from ridescore_assets.readers.parquet import open_parquet


def check_file(dataset: str, path: Path, descriptions: Path, datasets: Path) -> list[Finding]:
    """The file's findings. The datasets that it references are those built in `datasets`."""

    def referenced(name: str) -> tuple[Description, Table]:
        other = read_description(description_path(descriptions, name))
        built = datasets / f"{name}.parquet"
        if not built.is_file():
            raise Unavailable(f"it is not built: there is no {built}")
        try:
            return other, open_parquet(built)
        except DataError as error:
            raise Unavailable(error) from None

    description = read_description(description_path(descriptions, dataset))
    declared = {column.name: column.type for column in description.expected_columns}
    return check_table(description, open_table(path, declared, layer=dataset), referenced)
