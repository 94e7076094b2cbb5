"""The asset that publishes a project's described assets as a package."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from asset_checks.dagster_failures import plain_failures
from asset_checks.described_assets import DescribedAssets
from data_package.manifest import Manifest
from table_io.errors import UserError

if TYPE_CHECKING:
    from data_package.gate import Plan


def package_definitions(
    data: DescribedAssets,
    manifest: str | Path = "package.yaml",
    into: str | Path = "packages",
    *,
    name: str | None = None,
    group: str = "package",
    resources: Iterable[str] = (),
    prepare: "Callable[[dg.AssetExecutionContext, Plan], Plan] | None" = None,
) -> dg.Definitions:
    """One asset, which checks the datasets for itself and publishes them in the folder `into`.

    It is called `name`: by default `data_package`, or `data_package_x` for a manifest `x.yaml`.
    `prepare` may change each run's plan, to add facts, raw files or objections. Its context
    offers the `resources` that are named here or in `data`.
    """
    path, folder = Path(manifest).resolve(), Path(into).resolve()
    suffix = "" if path.stem == "package" else "_" + re.sub(r"\W", "_", path.stem, flags=re.ASCII)
    try:
        held = Manifest.read(path).chosen(data.specs)
    except UserError:  # The asset fails with this, and all else still loads.
        held = list(data.specs)

    @dg.asset(
        name=name or f"data_package{suffix}",
        deps=[data.specs[dataset].key for dataset in held],
        group_name=group,
        kinds={"parquet", "json"},
        required_resource_keys={*data.resources, *resources},
    )
    def data_package(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        """**Every dataset with its description, as one versioned folder.**

        It is withheld, and the run fails, unless every check passes. The version is
        `shape.values.description`, and each part moves only when that has changed.
        """
        from data_package.gate import Plan, publish_if_sound

        with plain_failures():
            said = Manifest.read(path)
            plan = Plan(said, said.chosen(data.specs), folder)
            plan = prepare(context, plan) if prepare else plan
            published = publish_if_sound(plan, data.in_step(context))
        for line in published.lines():
            context.log.info(line)
        return dg.MaterializeResult(
            data_version=dg.DataVersion(published.digest),
            metadata={
                "name": published.name,
                "version": published.version,
                "why": "\n".join(published.reasons),
                "written": published.written,
                "path": dg.MetadataValue.path(published.path),
                "digest": published.digest,
            },
        )

    return dg.Definitions(assets=[data_package])
