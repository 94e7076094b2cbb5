"""The grammar of a dataset description: its model, its reader, and seeding it from data."""

from typing import TYPE_CHECKING

from table_io.exports import lazy_exports

if TYPE_CHECKING:
    from descriptions.files import read_description as read_description
    from descriptions.model import Description as Description
    from descriptions.problems import DescriptionError as DescriptionError

__getattr__ = lazy_exports(
    __name__, Description="model", read_description="files", DescriptionError="problems"
)
