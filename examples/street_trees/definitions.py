import dagster as dg
from assets import inspections, sites

from ridescore import DescribedAssets, drift_definitions, package_definitions

data = DescribedAssets([sites, inspections], descriptions="descriptions")
defs = dg.Definitions.merge(
    data.definitions(),
    package_definitions(data, "package.yaml", into="packages"),
    drift_definitions(data, watch="watch.yaml"),
)
