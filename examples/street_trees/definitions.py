import dagster as dg
from assets import inspections, sites

from asset_checks import DescribedAssets
from data_package import package_definitions
from drift import drift_definitions

data = DescribedAssets([sites, inspections], descriptions="descriptions")
defs = dg.Definitions.merge(
    data.definitions(),
    package_definitions(data, "package.yaml", into="packages"),
    drift_definitions(data, watch="watch.yaml"),
)
