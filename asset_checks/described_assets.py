"""A project's own assets, each with its description's metadata and checks."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

import table_io
from asset_checks.blocking import StepOrder
from asset_checks.check_history import RECHECKED, recorded_rows
from asset_checks.code_location import find_code_location, launched_module
from asset_checks.dagster_checks import DatasetChecks, referenced_by
from asset_checks.dagster_metadata import described
from asset_checks.dataset_names import dataset_names
from asset_checks.hints import Hints
from asset_checks.io_manager_loader import NoValue, StepContext, Storage
from asset_checks.ui_reload import is_ui, state_of
from descriptions import description_path, did_you_mean
from ridescore_core import CannotRun, NextStep, Unavailable, UserError

if TYPE_CHECKING:
    from asset_checks.datasets import Datasets, Partition

_PARTITION = "{partition}"
_OWNER = "ridescore/described_assets"
"""The metadata key under which each check carries its DescribedAssets, for the commands to find."""
_RESOURCE = "described_assets_"
"""The start of the key of a resource that does the same, where assets may have no checks."""


class DescribedAssets:
    """Assets that take their metadata and checks from a folder of descriptions.

    Each asset's description is the file in `descriptions` whose `asset` is its key, or else the one
    named after its key's last part. An asset with none fails its checks, unless `skip_undescribed`
    leaves it alone. With `blocking`, for all datasets or those named, a failed check stops the
    assets downstream.

    An asset's data is read through its own IO manager, unless one of these says otherwise:

    - `path` is where the assets write files, such as `out/{name}/{partition}.parquet`. As a
      mapping, it gives the paths of just some assets, by name.
    - `load` takes an asset's name and returns a frame or a path. It is also given `partition` and
      `context` if it has parameters of those names. The context offers the `resources` that are
      named here, and is None when a command calls.
    - `database` is the URL, or an `EnvVar` that holds it, of the database in which the assets that
      hand Dagster no value have their tables. Each is found by `table_name`.

    Relative paths start from the working folder. `hints` replaces the commands that reports offer.
    """

    def __init__(
        self,
        assets: Iterable[dg.AssetsDefinition | dg.AssetSpec],
        descriptions: str | Path = "descriptions",
        *,
        path: str | Path | Mapping[str, str | Path] | None = None,
        load: Callable[..., object] | None = None,
        database: str | dg.EnvVar | None = None,
        resources: Iterable[str] = (),
        hints: Hints | None = None,
        blocking: bool | Collection[str] = False,
        skip_undescribed: bool = False,
    ) -> None:
        if path and load:
            raise dg.DagsterInvalidDefinitionError("DescribedAssets takes path or load, not both")
        self.descriptions = Path(descriptions).resolve()
        self.resources = set(resources)
        self.specs: dict[str, dg.AssetSpec] = {}
        self._definitions: dict[str, dg.AssetsDefinition] = {}
        self._assets, self._load, self._hints = list(assets), load, hints
        self._database = database
        definitions = [
            dg.AssetsDefinition(specs=[asset]) if isinstance(asset, dg.AssetSpec) else asset
            for asset in self._assets
        ]
        keys = [spec.key for definition in definitions for spec in definition.specs]
        self._names = dataset_names(keys, self.descriptions, skip_undescribed)
        for definition in definitions:
            for spec in definition.specs:
                name = self._names[spec.key]
                self.specs[name], self._definitions[name] = spec, definition
        paths = (
            path if isinstance(path, Mapping) else dict.fromkeys(self.specs if path else (), path)
        )
        files = {file.stem for file in self.descriptions.glob("*.yaml")}
        skipped = self.specs.keys() - files if skip_undescribed else set()
        self._paths = {
            name: self._template(name, str(each))
            for name, each in paths.items()
            if not (name in skipped and self.specs[name].partitions_def) or _PARTITION in str(each)
        }
        # The commands also reach the assets with no description, in order to write one.
        self._with_undescribed = copy(self) if skip_undescribed else None
        self.specs = {name: spec for name, spec in self.specs.items() if name not in skipped}
        self._blocking = self._blocking_datasets(blocking)

    def definitions(self) -> dg.Definitions:
        """Return the assets with their descriptions' metadata and checks."""
        paths = {name: description_path(self.descriptions, name) for name in self.specs}
        referenced = {n: sorted(referenced_by(paths[n]) & paths.keys()) for n in paths}
        keys = {self.specs[n].key: [self.specs[o].key for o in referenced[n]] for n in paths}
        blocking = {self.specs[name].key for name in self._blocking}
        order = StepOrder({id(d): d for d in self._definitions.values()}.values(), blocking, keys)
        assets: list[dg.AssetsDefinition | dg.AssetSpec] = []
        taken = defaultdict[dg.AssetKey, set[str]](set)
        for asset in self._assets:
            if isinstance(asset, dg.AssetSpec):
                assets.append(self._with_description(asset))
                continue
            for check in asset.check_specs:
                taken[check.asset_key].add(check.name)
            is_described = any(key in keys for key in asset.keys)
            assets += order.split(
                asset.map_asset_specs(self._with_description) if is_described else asset
            )
        checks = {
            name: DatasetChecks(
                spec,
                paths[name],
                keys[spec.key],
                taken[spec.key],
                blocking=spec.key in blocking,
                is_circular=spec.key in order.circular,
                metadata={_OWNER: self, RECHECKED: True},
            )
            for name, spec in self.specs.items()
        }
        for name, others in referenced.items():
            for other in others:
                checks[other].referrers.append(checks[name])
        resources = {}
        if everything := self._with_undescribed:
            about = "Lets the ridescore commands find this project's assets."
            resource = dg.ResourceDefinition.hardcoded_resource(everything, about)
            resources[_RESOURCE + state_of([], sorted(everything.specs))[:6]] = resource
        return dg.Definitions(
            assets=assets,
            asset_checks=[
                step
                for each in checks.values()
                for step in each.definitions(self.in_step, self.resources)
            ],
            resources=resources,
        )

    @staticmethod
    def find_in(definitions: dg.Definitions) -> "dict[str, DescribedAssets]":
        """Return each asset that has or may be given a description, and what describes it."""
        found = [
            check.metadata[_OWNER]
            for asset in (*(definitions.assets or ()), *(definitions.asset_checks or ()))
            if isinstance(asset, dg.AssetsDefinition)
            for check in asset.check_specs
            if _OWNER in check.metadata
        ]
        found += [
            resource(None)
            for key, resource in (definitions.resources or {}).items()
            if key.startswith(_RESOURCE) and isinstance(resource, dg.ResourceDefinition)
        ]
        return {name: data for data in dict.fromkeys(found) for name in data.specs}

    def table_name(self, name: str) -> str | tuple[str, ...]:
        """Return an asset's `dagster/table_name`, or else the last two parts of its key."""
        spec = self.specs[name]
        named = spec.metadata.get("dagster/table_name")
        return getattr(named, "value", named) or tuple(spec.key.path[-2:])

    def in_step(self, context: StepContext) -> "Datasets":
        """Return the assets' data as a step of a run reads it."""
        return self.datasets(Storage.of(context))

    def datasets(self, storage: Storage) -> "Datasets":
        """Return the assets' data, with stored values read from `storage`."""
        from asset_checks.datasets import Datasets

        module = launched_module(storage.context.run) if storage.context else None

        def spec_of(name: str) -> dg.AssetSpec:
            if name not in self.specs:
                raise Unavailable(f"{name} is no described asset{did_you_mean(name, self.specs)}")
            return self.specs[name]

        def partitions(name: str) -> Sequence["Partition"]:
            scheme = spec_of(name).partitions_def
            return scheme.get_partition_keys(None, storage.instance) if scheme else [None]

        def fetch(name: str, partition: "Partition") -> object:
            key, step = spec_of(name).key, None
            if self._definitions[name].is_materializable:
                step = _materialize_step(module, key, partition)
            try:
                data = self._fetch(name, partition, storage)
                if isinstance(data, str | Path):
                    Path(data).stat()
                return data
            except Unavailable as error:
                error.next_step = error.next_step or step
                raise
            except UserError:
                raise
            except Exception as error:  # Each IO manager has errors of its own.
                where = f" for the partition {partition}" if partition else ""
                cause = " ".join(str(error.__cause__ or error).split())
                raise Unavailable(f"{name} has no data{where}: {cause}", next_step=step) from None

        hints = replace(self._hints or Hints(_options_for(module)), in_ui=is_ui(storage.context))
        return Datasets(
            self.descriptions,
            fetch,
            lambda _: hints,
            partitions,
            recorded_rows=lambda name, p: recorded_rows(storage.instance, spec_of(name).key, p),
        )

    def _fetch(self, name: str, partition: "Partition", storage: Storage) -> object:
        if self._load:
            return _call_load(
                self._load, name, {"partition": partition, "context": storage.context}
            )
        if name in self._paths:
            return Path(self._paths[name].replace(_PARTITION, partition or ""))
        asset, spec = self._definitions[name], self.specs[name]
        is_external = not asset.is_executable and "dagster/io_manager_key" not in spec.metadata
        if self._database is None:
            return storage.value(asset, spec.key, partition)
        if not is_external:
            with suppress(NoValue):
                return storage.value(asset, spec.key, partition)
        return _open_database(self._database).table(self.table_name(name))

    def _template(self, name: str, path: str) -> str:
        """Return an asset's absolute path, with only the partition left to fill in."""
        if name not in self.specs:
            raise dg.DagsterInvalidDefinitionError(f"path names {name}, which is no asset here")
        if not self.specs[name].partitions_def:
            path = re.sub(rf"[/_.-]?(\w+=)?{_PARTITION}", "", path)
        elif _PARTITION not in path:
            raise dg.DagsterInvalidDefinitionError(
                f"{name} is partitioned, so its path needs {_PARTITION}, as in "
                f"out/{{name}}/{_PARTITION}.parquet"
            )
        return str(Path(path.replace("{name}", name)).absolute())

    def _blocking_datasets(self, blocking: bool | Collection[str]) -> set[str]:
        if isinstance(blocking, bool):
            return set(self.specs if blocking else ())
        names = {blocking} if isinstance(blocking, str) else set(blocking)
        if unknown := min(names - self.specs.keys(), default=None):
            hint = did_you_mean(unknown, self.specs)
            raise dg.DagsterInvalidDefinitionError(
                f"blocking names {unknown}, which is no described asset{hint}"
            )
        return names

    def _with_description(self, spec: dg.AssetSpec) -> dg.AssetSpec:
        """Return the spec with what its description says, which wins where they differ."""
        if (name := self._names[spec.key]) not in self.specs:
            return spec
        about = described(description_path(self.descriptions, name))
        spec = spec.merge_attributes(metadata=about["metadata"], tags=about.get("tags", {}))
        own = spec.description or ""
        is_repeated = " ".join(own.split()) in about["description"]
        return spec.replace_attributes(
            description=about["description"] + ("" if is_repeated else f"\n\n{own}"),
            owners=about.get("owners") or spec.owners,
        )


def _open_database(url: str | dg.EnvVar) -> "table_io.Database":
    if not isinstance(url, dg.EnvVar):
        return table_io.open_database(url, "database=")
    if not (value := url.get_value()):
        raise CannotRun(f"the variable {url.env_var_name} is not set")
    return table_io.open_database(value, url.env_var_name)


def _call_load(load: Callable[..., object], name: str, offered: Mapping[str, object]) -> object:
    """Call `load` with the asset's name, and with each of `offered` that it has a parameter for."""
    try:
        parameters = signature(load).parameters
    except ValueError:  # Some built-in callables have no signature.
        return load(name)
    keywords = {key: value for key, value in offered.items() if key in parameters}
    first, for_name = next(iter(parameters), None), [p for p in parameters if p not in offered]
    if not for_name:
        return load(**keywords)
    if for_name[0] == first and parameters[first].kind != Parameter.KEYWORD_ONLY:
        return load(name, **keywords)
    return load(**keywords, **{for_name[0]: name})


def _options_for(module: str | None) -> tuple[str, ...]:
    """Return the options that lead a command to a module: none, if pyproject.toml names it."""
    location = find_code_location()
    return ("-m", module) if module and not (location and module in location.modules) else ()


def _materialize_step(module: str | None, key: dg.AssetKey, partition: "Partition") -> NextStep:
    """Return the step that materializes one partition of an asset."""
    asset, module = key.to_user_string(), module or "MODULE"
    words = ["-f" if module.endswith(".py") else "-m", module, "--select", asset]
    words += ["--partition", partition] if partition else []
    ui_action = f"materialize that partition of {asset}" if partition else f"materialize {asset}"
    return NextStep(f"dagster asset materialize {shlex.join(words)}", ui_action)
