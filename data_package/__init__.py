"""The data package: its gate, version and contents, and what a consumer does with it."""

from typing import TYPE_CHECKING

from table_io.exports import lazy_exports

if TYPE_CHECKING:
    from data_package.definitions import package_definitions as package_definitions
    from data_package.verifier import verify as verify

__getattr__ = lazy_exports(__name__, package_definitions="definitions", verify="verifier")
