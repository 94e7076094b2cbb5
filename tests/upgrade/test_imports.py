"""Every import and dotted name that the manual of 988eb35 shows still resolves."""

from pkgutil import resolve_name

import pytest

NAMES = [
    "asset_checks.DescribedAssets",
    "asset_checks.DescribedAssets.definitions",
    "asset_checks.dagster_checks.description_checks",
    "asset_checks.dagster_metadata.described",
    "asset_checks.hints.Hints",
    "asset_checks.pandera_schema",
    "data_package.bundle.Plan",
    "data_package.package_definitions",
    "data_package.verify",
    "descriptions.Description",
    "descriptions.DescriptionError",
    "descriptions.read_description",
    "descriptions.schema",
    "drift.classify_change",
    "drift.drift_definitions",
    "drift.gates.DriftContext",
    "drift.snapshot.Provenance",
    "drift.summarize",
    "drift.take_snapshot",
    "drift.weekly.scope.Scope",
    "ridescore_assets.definitions",
    "table_io.DataError",
    "table_io.Table",
    "table_io.format.Format",
    "table_io.open_table",
]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_in_the_released_manual_resolves(name):
    assert resolve_name(name).__name__.endswith(name.rpartition(".")[2])
