"""A project's own assets, each with its description's metadata and checks."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

import table_io
from asset_checks.code_location import find_code_location, launched_module
from asset_checks.dagster_checks import dataset_checks
from asset_checks.dagster_metadata import described
from asset_checks.hints import Hints
from asset_checks.io_manager_loader import NoValue, StepContext, Storage
from asset_checks.ui_reload import is_ui
from descriptions import description_path, did_you_mean
from ridescore_core import CannotRun, NextStep, Unavailable, UserError

if TYPE_CHECKING:
    from asset_checks.datasets import Datasets, Partition

_PARTITION = "{partition}"
_OWNER = "ridescore/described_assets"
"""The metadata key under which each check carries its DescribedAssets, for the commands to find."""


class DescribedAssets:
    """Assets that take their metadata and checks from a folder of descriptions.

    Each asset's description is the file in `descriptions` named after its key's last part.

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
    ) -> None:
        if path and load:
            raise dg.DagsterInvalidDefinitionError("DescribedAssets takes path or load, not both")
        self.descriptions = Path(descriptions).resolve()
        self.resources = set(resources)
        self.specs: dict[str, dg.AssetSpec] = {}
        self._definitions: dict[str, dg.AssetsDefinition] = {}
        self._assets, self._load, self._hints = list(assets), load, hints
        self._database = database
        for asset in self._assets:
            definition = (
                dg.AssetsDefinition(specs=[asset]) if isinstance(asset, dg.AssetSpec) else asset
            )
            for spec in definition.specs:
                self._definitions[spec.key.path[-1]] = definition
                if (other := self.specs.setdefault(spec.key.path[-1], spec)) is not spec:
                    raise dg.DagsterInvalidDefinitionError(
                        f"{other.key.to_user_string()} and {spec.key.to_user_string()} would share"
                        " one description: put them in a DescribedAssets each, with its own folder"
                    )
        paths = (
            path if isinstance(path, Mapping) else dict.fromkeys(self.specs if path else (), path)
        )
        self._paths = {name: self._template(name, str(each)) for name, each in paths.items()}

    def definitions(self) -> dg.Definitions:
        """Return the assets with their descriptions' metadata and checks."""
        keys = {name: spec.key for name, spec in self.specs.items()}
        own_checks = {
            check.key
            for asset in self._assets
            if isinstance(asset, dg.AssetsDefinition)
            for check in asset.check_specs
        }
        return dg.Definitions(
            assets=dg.map_asset_specs(self._with_description, self._assets),
            asset_checks=[
                dataset_checks(
                    spec,
                    description_path(self.descriptions, name),
                    self.in_step,
                    keys,
                    self.resources,
                    taken={check.name for check in own_checks if check.asset_key == spec.key},
                    metadata={_OWNER: self},
                )
                for name, spec in self.specs.items()
            ],
        )

    @staticmethod
    def find_in(definitions: dg.Definitions) -> "dict[str, DescribedAssets]":
        """Return the name of each described asset in the definitions, and what describes it."""
        return {
            check.asset_key.path[-1]: check.metadata[_OWNER]
            for asset in (*(definitions.assets or ()), *(definitions.asset_checks or ()))
            if isinstance(asset, dg.AssetsDefinition)
            for check in asset.check_specs
            if _OWNER in check.metadata
        }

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
            key = spec_of(name).key
            try:
                data = self._fetch(name, partition, storage)
                if isinstance(data, str | Path):
                    Path(data).stat()
                return data
            except Unavailable as error:
                error.next_step = error.next_step or _materialize_step(module, key, partition)
                raise
            except UserError:
                raise
            except Exception as error:  # Each IO manager has errors of its own.
                where = f" for the partition {partition}" if partition else ""
                cause = " ".join(str(error.__cause__ or error).split())
                step = _materialize_step(module, key, partition)
                raise Unavailable(f"{name} has no data{where}: {cause}", next_step=step) from None

        hints = replace(self._hints or Hints(_options_for(module)), in_ui=is_ui(storage.context))
        return Datasets(self.descriptions, fetch, lambda _: hints, partitions)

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

    def _with_description(self, spec: dg.AssetSpec) -> dg.AssetSpec:
        about = described(description_path(self.descriptions, spec.key.path[-1]))
        return spec.replace_attributes(
            description="\n\n".join(filter(None, [about["description"], spec.description])),
            metadata={**about["metadata"], **spec.metadata},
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
