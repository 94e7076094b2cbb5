"""Where a table disagrees with its description; and that as Dagster's metadata and checks."""

from typing import TYPE_CHECKING

from table_io.exports import lazy_exports

if TYPE_CHECKING:
    from asset_checks.described_assets import DescribedAssets as DescribedAssets
    from asset_checks.frame_schema import pandera_schema as pandera_schema

__getattr__ = lazy_exports(
    __name__, DescribedAssets="described_assets", pandera_schema="frame_schema"
)
