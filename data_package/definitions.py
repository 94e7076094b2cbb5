"""The asset that publishes a project's described assets as a package."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg

from asset_checks.dagster_failures import plain_failures
from asset_checks.described_assets import DescribedAssets
from asset_checks.markdown import markdown_text
from data_package.manifest import Manifest
from table_io.errors import UserError

if TYPE_CHECKING:
    from data_package.gate import Plan
    from data_package.publisher import Published

CHECK = "shows_no_damage"
_CLAIM = "Beside the last version nothing looks damaged, or someone has accepted what does."
_ACCEPT = "The id of a held package that you have looked at. Exactly that content is released."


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
    name = name or f"data_package{suffix}"
    try:
        chosen = Manifest.read(path).chosen(data.specs)
    except UserError:  # The asset fails with this, and all else still loads.
        chosen = list(data.specs)

    @dg.asset(
        name=name,
        deps=[data.specs[dataset].key for dataset in chosen],
        group_name=group,
        kinds={"parquet", "json"},
        required_resource_keys={*data.resources, *resources},
        config_schema={"accept": dg.Field(str, default_value="", description=_ACCEPT)},
        check_specs=[dg.AssetCheckSpec(CHECK, asset=name, description=_CLAIM)],
    )
    def data_package(
        context: dg.AssetExecutionContext,
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        """Every dataset with its description, as one versioned folder.

        It is withheld unless every check passes, and held if it looks damaged beside the last
        version. Either fails the run. The version is shape.values.description, and each part
        moves only when that has changed.
        """
        from data_package.gate import Plan, publish_if_sound

        plan = None
        with plain_failures():
            try:
                said = Manifest.read(path)
                code = {dataset: spec.code_version for dataset, spec in data.specs.items()}
                accept = context.op_execution_context.op_config["accept"].strip() or None
                plan = Plan(
                    said,
                    said.chosen(data.specs),
                    folder,
                    code=code,
                    accept=accept,
                    is_main=not suffix,
                )
                plan = prepare(context, plan) if prepare else plan
                published = publish_if_sound(plan, data.in_step(context))
            except (UserError, OSError) as error:
                metadata = _refusal(error, name) | (_origin(plan) if plan else {})
                context.log_event(dg.AssetObservation(name, str(error), metadata))
                if "held" in metadata:
                    headline = str(error).partition(". ")[0]
                    yield dg.AssetCheckResult(passed=False, description=headline, metadata=metadata)
                raise
        for line in published.lines():
            context.log.info(line)
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(published.digest),
            metadata=_release(published) | _origin(plan),
            check_results=[dg.AssetCheckResult(passed=True)],
        )

    return dg.Definitions(assets=[data_package])


def held_in(result: dg.ExecuteInProcessResult) -> object:
    """The id and reasons of a package that the run held, or None."""
    checks = (each for each in result.get_asset_check_evaluations() if each.check_name == CHECK)
    return next((each.metadata["held"].value for each in checks if "held" in each.metadata), None)


def _release(published: "Published") -> dict[str, Any]:
    return {
        "outcome": "draft" if published.descriptor.draft_because else "published",
        "name": published.descriptor.name,
        "version": published.version,
        "why": _bullets([*published.reasons, *published.tolerated]),
        "written": published.written,
        "path": dg.MetadataValue.path(published.path),
        "digest": published.digest,
    }


def _refusal(error: Exception, asset: str) -> dict[str, Any]:
    from data_package.hold import Held

    if not isinstance(error, Held):
        return {"outcome": "withheld", "why": _bullets(str(error).splitlines())}
    config = f"ops:\n  {asset}:\n    config:\n      accept: {error.hold.id}"
    return {
        "outcome": "held",
        "why": _bullets(error.hold.reasons),
        "look at it in": dg.MetadataValue.path(error.path),
        "to release it": dg.MetadataValue.md(
            f"Materialize this asset from the launchpad, with:\n\n```yaml\n{config}\n```"
        ),
        "held": dg.MetadataValue.json(error.hold.model_dump(mode="json")),
    }


def _origin(plan: "Plan") -> dict[str, str]:
    titles = [file.title for file in plan.raw_files] or [each.title for each in plan.manifest.sources]
    source = plan.origin or ", ".join(dict.fromkeys(titles)) or ", ".join(plan.datasets)
    return {"source": source, "snapshot date": str(plan.as_of)}


def _bullets(lines: Iterable[str]) -> dg.MarkdownMetadataValue:
    """An indented line goes under the one before it."""
    return dg.MetadataValue.md(
        "\n".join(
            f"{'  ' * line.startswith(' ')}- {markdown_text(line.strip())}"
            for line in lines
            if line.strip()
        )
    )
