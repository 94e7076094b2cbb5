"""A description's rules as Dagster asset checks: one for each kind, and one for each named rule."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg

from asset_checks.check_history import partitions_of_run, standing_failures
from asset_checks.check_results import concerns, evaluation, latest_materialization, result_of
from asset_checks.dagster_failures import error_text
from asset_checks.hints import Hints
from asset_checks.report import format_report
from asset_checks.ui_reload import RELOAD, loaded_states, state_of
from asset_checks.violations import Violation
from descriptions import Check, Description, DescriptionError, checks_of, read_description
from ridescore_core import Unavailable, UserError, markdown_text

if TYPE_CHECKING:
    from asset_checks.datasets import Datasets, Partition

Context = dg.AssetCheckExecutionContext

_PARTITIONED_DESCRIPTIONS: dict[Check, str] = {
    "key": "The key is never null and never repeats in a partition. To compare the partitions"
    " with one another, as the package does, press Execute all."
}
"""Reading every other partition for each one would make a backfill take the square of its time."""
_TAG = "ridescore/description"
_DATA_VERSION = "dagster/data_version"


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

    siblings = [dg.AssetKey([*key.path[:-1], name]) for name in sorted(referenced_by(path))]
    return DatasetChecks(dg.AssetSpec(key), path, siblings).definitions(datasets, resources)[0]


@dataclass
class DatasetChecks:
    """One asset's checks, which read its description again on each run."""

    asset: dg.AssetSpec
    path: Path
    referenced: Sequence[dg.AssetKey]
    """The assets that the description references, which the checks wait for."""
    taken: Collection[str] = ()
    """The names of the asset's other checks."""
    blocking: bool = False
    is_circular: bool = False
    """Whether a referenced asset waits for these checks, so that `references` must run apart."""
    metadata: Mapping[str, object] | None = None
    referrers: "list[DatasetChecks]" = field(default_factory=list)
    """The checks of the datasets that reference this one."""

    @cached_property
    def specs(self) -> dict[Check, dg.AssetCheckSpec]:
        """The checks of the description as it was loaded."""
        defined, specs = checks_of(_if_readable(self.path)), {}
        if self.asset.partitions_def:
            defined = defined | _PARTITIONED_DESCRIPTIONS
        for check, text in defined.items():
            is_apart = self.is_circular and check == "references"
            with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
                specs[check] = dg.AssetCheckSpec(
                    _free_name(check, self.taken),
                    metadata=self.metadata,
                    asset=self.asset.key,
                    description=text,
                    additional_deps=self.referenced if is_apart or not self.is_circular else (),
                    partitions_def=self.asset.partitions_def,
                    blocking=self.blocking and not is_apart,
                )
        return specs

    def definitions(
        self, open_datasets: Callable[[Context], "Datasets"], resources: set[str] | None
    ) -> list[dg.AssetChecksDefinition]:
        """Return the step that runs the checks, and a second if `references` must run apart."""
        loaded = self._state()

        def checks(context: Context) -> Iterator[Any]:
            wanted = context.selected_asset_check_keys
            selected = {check: spec for check, spec in self.specs.items() if spec.key in wanted}
            is_edited = self._state() not in (loaded_states(context, _TAG) or {loaded})
            yield from self._run(context, open_datasets, selected, is_edited)
            for spec in selected.values():
                yield dg.Output(None, spec.get_python_identifier())

        steps = {"checks": dict(self.specs)}
        if self.is_circular:
            steps["reference_checks"] = {"references": steps["checks"].pop("references")}
        prefix = self.asset.key.to_python_identifier().replace(".", "_")
        with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
            return [
                dg.multi_asset_check(
                    name=f"{prefix}_{_free_name(step, self.taken)}",
                    specs=list(specs.values()),
                    can_subset=True,
                    op_tags={_TAG: loaded},
                    required_resource_keys=resources,
                )(checks)
                for step, specs in steps.items()
            ]

    def _state(self) -> str:
        return state_of([self.path], list(checks_of(_if_readable(self.path))))

    def _run(
        self,
        context: Context,
        open_datasets: Callable[[Context], "Datasets"],
        selected: Mapping[Check, dg.AssetCheckSpec],
        is_edited: bool,
    ) -> Iterator[dg.AssetCheckEvaluation | dg.AssetObservation]:
        """Yield the results and previews, and correct any outdated failure of `references`."""
        only = self._partitions_of_run(context)
        before = [latest_materialization(context.instance, key) for key in self.referenced]
        datasets = open_datasets(context)
        yield from self._results(context, datasets, selected, only, is_edited)
        if "columns" in selected:
            yield from self._previews(context, datasets, only)
        # A backfill runs an asset and those that it references apart, and in any order.
        if before != [latest_materialization(context.instance, key) for key in self.referenced]:
            yield from self._references_again(context, open_datasets(context))
        in_run = context.job_def.asset_layer.asset_graph.asset_check_keys
        for other in self.referrers:
            if other.specs["references"].key not in in_run:
                yield from other._references_again(context, datasets)
            elif planned := other._partitions_of_run(context):
                yield from other._references_again(context, datasets, but=planned)

    def _partitions_of_run(self, context: Context) -> Sequence[str] | None:
        """Return the asset's partitions that the run is for, or None if it names none."""
        if not (scheme := self.asset.partitions_def):
            return None
        return partitions_of_run(context.instance, context.run, scheme)

    def _results(
        self,
        context: Context,
        datasets: "Datasets",
        selected: Mapping[Check, dg.AssetCheckSpec],
        only: "Sequence[Partition] | None",
        is_edited: bool = False,
    ) -> Iterator[dg.AssetCheckEvaluation]:
        """Yield each check's result for each partition.

        A run that names no partition checks all that have data, and has a result for the whole too.
        """
        name, common = self.path.stem, {"reload": RELOAD} if is_edited else {}
        made = {
            partition: latest_materialization(context.instance, self.asset.key, partition)
            for partition in only or [*datasets.partitions(name), None]
        }
        errors: dict[Partition, Exception] = {}
        found: list[Violation] = []
        try:
            checked = list(datasets.parts(name, complete=False, only=only))
            if None in checked:  # One table holds every partition.
                checked = [p for p in made if only or made[p] or not p]
            for missing in (p for p in made if p and p not in checked and (only or made[p])):
                try:
                    datasets.parts(name, only=[missing])
                except Unavailable as error:
                    errors |= {missing: error} if only else {missing: error, None: error}
            found = datasets.check(name, None if None in checked else checked)
        except (UserError, OSError) as error:
            checked, errors = [], dict.fromkeys(only or [None], error)
        if found:
            context.log.warning(format_report(name, found, datasets.hints(name)))
        if is_edited:  # A new rule has no check of its own until the reload.
            shown = {*selected, *checks_of(None)}
            found = [v if v.check in shown else replace(v, check="columns") for v in found]
        with_result = (p for p in made if p not in errors and (p in checked or not p))
        own = {p: [v for v in found if concerns(v, p)] for p in with_result}
        # Dagster shows a check's latest result first, so the partitions that fail come last.
        for partition in sorted(own, key=lambda p: bool(own[p])):
            source = datasets.describe_source(name, [partition] if partition else checked)
            for check, spec in selected.items():
                violations = [violation for violation in own[partition] if violation.check == check]
                result = result_of(check, violations, {"checked": source, **common})
                yield evaluation(spec, partition, made[partition], result)
        texts = {partition: error_text(error, context) for partition, error in errors.items()}
        for text in dict.fromkeys(texts.values()):
            context.log.warning(text)
        for partition, text in texts.items():
            why = "\n\n".join(map(markdown_text, text.splitlines()))
            result = {"passed": False, "description": why, "metadata": common}
            for spec in selected.values():
                yield evaluation(spec, partition, made[partition], result)

    def _previews(
        self, context: Context, datasets: "Datasets", only: "Sequence[Partition] | None"
    ) -> Iterator[dg.AssetObservation]:
        """Yield each partition's row count and first rows, unless its materialization has both."""
        from asset_checks.preview import preview_metadata

        name, key = self.path.stem, self.asset.key
        with suppress(UserError, OSError):  # The checks have said why the data cannot be read.
            for partition, table in datasets.parts(name, complete=False, only=only).items():
                last = context.instance.get_latest_data_version_record(key, None, partition)
                event = last and (last.asset_materialization or last.asset_observation)
                made = last and last.asset_materialization
                if made and {"preview", "dagster/row_count"} <= made.metadata.keys():
                    continue
                # With another data version, the assets downstream would seem out of date.
                tags = {
                    k: v for k, v in ((event and event.tags) or {}).items() if k == _DATA_VERSION
                }
                metadata = preview_metadata(table, datasets.description(name), bool(partition))
                yield dg.AssetObservation(key, partition=partition, metadata=metadata, tags=tags)

    def _references_again(
        self, context: Context, datasets: "Datasets", but: Collection[str] = ()
    ) -> Iterator[dg.AssetCheckEvaluation]:
        """Yield new results of `references` where it failed only for rows that are there now."""
        spec = self.specs["references"]
        failures = standing_failures(context.instance, spec.key, spec.partitions_def)
        if failed := [partition for partition in failures if partition not in but]:
            only = None if None in failed else failed
            for result in self._results(context, datasets, {"references": spec}, only):
                if result.passed or result.severity == dg.AssetCheckSeverity.WARN:
                    yield result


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
