"""A description's rules as Dagster asset checks, one for each kind of rule."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from asset_checks.dagster_failures import error_text
from asset_checks.hints import Hints
from asset_checks.report import example_text, format_report
from asset_checks.ui_reload import RELOAD, loaded_states, state_of
from asset_checks.violations import Violation
from descriptions import Check, Description, DescriptionError, checks_of, read_description
from ridescore_core import Unavailable, UserError, markdown_lines, markdown_list, markdown_text

if TYPE_CHECKING:
    from asset_checks.datasets import Datasets

_PARTITIONED_DESCRIPTIONS: dict[Check, str] = {
    "key": "The key is never null and never repeats in a partition. The package, and this check"
    " when it is run for several partitions, also compare them with one another."
}
"""Reading every other partition for each one would make a backfill take the square of its time."""
_SHAPE_CHECKS = ("columns", "rows")
"""The checks that count no offending rows."""
_TAG = "ridescore/description"


def description_checks(
    asset: str | dg.AssetKey,
    path: Path,
    open_dataset: Callable[[dg.AssetCheckExecutionContext, str], object],
    resources: set[str] | None = None,
) -> dg.AssetChecksDefinition:
    """Return the checks of a single asset, against the description at `path`.

    `open_dataset` gives the data of this dataset, or of one that it references, by name.
    """
    key = dg.AssetKey.from_coercible(asset)

    def datasets(context: dg.AssetCheckExecutionContext) -> "Datasets":
        from asset_checks.datasets import Datasets

        files = {}

        def fetch(name: str, _: object) -> object:
            try:
                data = open_dataset(context, name)
            except OSError as error:
                raise Unavailable(f"{name} has no data: {error}") from None
            files[name] = data if isinstance(data, str | Path) else getattr(data, "file", None)
            return data

        def hints(name: str) -> Hints:
            file = files.get(name)
            return Hints(
                ("--data", str(file), "--descriptions", str(path.parent)) if file else None
            )

        return Datasets(path.parent, fetch, hints)

    siblings = {name: dg.AssetKey([*key.path[:-1], name]) for name in referenced_by(path)}
    return dataset_checks(dg.AssetSpec(key), path, datasets, siblings, resources)


def dataset_checks(
    asset: dg.AssetSpec,
    path: Path,
    open_datasets: Callable[[dg.AssetCheckExecutionContext], "Datasets"],
    keys: Mapping[str, dg.AssetKey],
    resources: set[str] | None,
    taken: Collection[str] = (),
    metadata: Mapping[str, object] | None = None,
) -> dg.AssetChecksDefinition:
    """Return an asset's non-blocking checks, which reread its description on each run.

    They wait for each asset among `keys` that the description references. `rows` is among them
    only where the description claims it. `taken` names the asset's other checks.
    """
    name = path.stem
    after = [keys[other] for other in sorted(referenced_by(path)) if other in keys]
    loaded = state_of([path])
    defined = checks_of(_if_readable(path))
    if asset.partitions_def:
        defined = defined | _PARTITIONED_DESCRIPTIONS
    names = {check: _free_name(check, taken) for check in defined}
    op_name = f"{asset.key.to_python_identifier()}_{_free_name('checks', taken)}"

    def checks(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        wanted = {key.name for key in context.selected_asset_check_keys}
        selected = [check for check in defined if names[check] in wanted]
        in_partitions = context.has_partition_key or context.has_partition_key_range
        only = context.partition_keys if asset.partitions_def and in_partitions else None
        datasets = open_datasets(context)
        is_edited = state_of([path]) not in (loaded_states(context, _TAG) or {loaded})
        common = {"reload": RELOAD} if is_edited else {}
        try:
            found = datasets.check(name, only)
        except (UserError, OSError) as error:
            text = error_text(error, context)
            context.log.warning(text)
            why = "\n\n".join(map(markdown_text, text.splitlines()))
            for check in selected:
                yield dg.AssetCheckResult(
                    passed=False, check_name=names[check], description=why, metadata=common
                )
            return
        if found:
            context.log.warning(format_report(name, found, datasets.hints(name)))
        if is_edited and "rows" not in selected:  # It has no check of its own until the reload.
            found = [replace(e, check="columns") if e.check == "rows" else e for e in found]
        common = {"checked": datasets.describe_source(name, only), **common}
        for check in selected:
            yield _result(check, names[check], [v for v in found if v.check == check], common)

    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        specs = [
            dg.AssetCheckSpec(
                names[check],
                metadata=metadata,
                asset=asset.key,
                description=text,
                additional_deps=after,
                partitions_def=asset.partitions_def,
            )
            for check, text in defined.items()
        ]
        return dg.multi_asset_check(
            name=op_name.replace(".", "_"),
            specs=specs,
            can_subset=True,
            op_tags={_TAG: loaded},
            required_resource_keys=resources,
        )(checks)


def _free_name(name: str, taken: Collection[str]) -> str:
    """Return `name`, or `description_<name>` if one of the user's own checks has it."""
    return _free_name(f"description_{name}", taken) if name in taken else name


def referenced_by(path: Path) -> set[str]:
    """Return the other datasets that a description references, or none if it is unreadable."""
    description = _if_readable(path)
    return {r.dataset for r in description.references} - {path.stem} if description else set()


def _if_readable(path: Path) -> Description | None:
    try:
        return read_description(path)
    except DescriptionError:
        return None


def _result(
    check: str, name: str, found: Sequence[Violation], common: Mapping[str, str]
) -> dg.AssetCheckResult:
    """Return a check's result: a summary as its description, and examples as its metadata."""
    metadata: dict[str, int | str | dg.MarkdownMetadataValue] = dict(common)
    if check not in _SHAPE_CHECKS:
        metadata["offending rows"] = sum(each.rows for each in found)
    if not found:
        return dg.AssetCheckResult(passed=True, check_name=name, metadata=metadata)
    found = sorted(found, key=lambda each: each.tolerated)
    lines = []
    for each in found:
        lines += [_sentence(each), *(f"    {example_text(example)}" for example in each.examples)]
    return dg.AssetCheckResult(
        passed=False,
        check_name=name,
        severity=dg.AssetCheckSeverity.WARN if found[0].tolerated else dg.AssetCheckSeverity.ERROR,
        description=markdown_lines([*map(_sentence, found)]),
        metadata={"findings": dg.MetadataValue.md(markdown_list(lines)), **metadata},
    )


def _sentence(found: Violation) -> str:
    """Return the message without the sign that leads a column's line in the terminal."""
    return found.message[2:] if found.check == "columns" and found.column else found.message
