"""A project's own assets, each with its description's metadata and checks."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar
from weakref import WeakValueDictionary

import dagster as dg

from asset_checks.code_location import calling_module
from asset_checks.dagster_checks import dataset_checks
from asset_checks.dagster_metadata import described
from asset_checks.hints import Hints
from asset_checks.io_manager_loader import StepContext, Storage
from asset_checks.ui_reload import is_ui
from descriptions import description_path, nearest
from ridescore_core import NextStep, Unavailable, UserError

if TYPE_CHECKING:
    from asset_checks.datasets import Datasets, Partition

_PARTITION = "{partition}"


class DescribedAssets:
    """Each asset's description is the file in `descriptions` named after its key's last part.

    An asset's data is read through its own IO manager, unless one of these says otherwise:

    - `path` is where the assets write files, such as `out/{name}/{partition}.parquet`. As a
      mapping, it gives the paths of just some assets, by name.
    - `load` takes an asset's name and returns a frame or a path. It is also given `partition` and
      `context` if it has parameters of those names. The context offers the `resources` that are
      named here, and is None when a command calls.

    Relative paths start from the working folder. `hints` replaces the commands that reports offer.
    """

    by_key: ClassVar[WeakValueDictionary[dg.AssetKey, "DescribedAssets"]] = WeakValueDictionary()
    """How a command finds its way from a project's definitions back to these."""

    def __init__(
        self,
        assets: Iterable[dg.AssetsDefinition | dg.AssetSpec],
        descriptions: str | Path = "descriptions",
        *,
        path: str | Path | Mapping[str, str | Path] | None = None,
        load: Callable[..., object] | None = None,
        resources: Iterable[str] = (),
        hints: Hints | None = None,
    ) -> None:
        if path and load:
            raise dg.DagsterInvalidDefinitionError("DescribedAssets takes path or load, not both")
        self.descriptions = Path(descriptions).resolve()
        self.resources = set(resources)
        self.specs: dict[str, dg.AssetSpec] = {}
        self._makers: dict[str, dg.AssetsDefinition] = {}
        self._assets, self._load, self._hints = list(assets), load, hints
        self._module = calling_module()
        for asset in self._assets:
            maker = dg.AssetsDefinition(specs=[asset]) if isinstance(asset, dg.AssetSpec) else asset
            for spec in maker.specs:
                self._makers[spec.key.path[-1]] = maker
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
        """Those assets, with their metadata and checks."""
        self._module = calling_module()  # which is where their resources are, too
        keys = {name: spec.key for name, spec in self.specs.items()}
        self.by_key.update(dict.fromkeys(keys.values(), self))
        return dg.Definitions(
            assets=dg.map_asset_specs(self._with_description, self._assets),
            asset_checks=[
                dataset_checks(spec, self._file(name), self.in_step, keys, self.resources)
                for name, spec in self.specs.items()
            ],
        )

    def in_step(self, context: StepContext) -> "Datasets":
        return self.datasets(Storage.of(context))

    def datasets(self, storage: Storage) -> "Datasets":
        from asset_checks.datasets import Datasets

        in_ui = is_ui(storage.context)

        def spec_of(name: str) -> dg.AssetSpec:
            if name not in self.specs:
                raise Unavailable(f"{name} is no described asset{nearest(name, self.specs)}")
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
            except UserError:
                raise
            except Exception as error:  # Each IO manager has errors of its own.
                where = f" for the partition {partition}" if partition else ""
                cause = " ".join(str(error.__cause__ or error).split())
                step = self._materialize(key, partition)
                raise Unavailable(f"{name} has no data{where}: {cause}", next_step=step) from None

        hints = replace(self._hints or Hints(("-m", self._module)), in_ui=in_ui)
        return Datasets(self.descriptions, fetch, lambda _: hints, partitions)

    def _fetch(self, name: str, partition: "Partition", storage: Storage) -> object:
        if self._load:
            offered: dict[str, Any] = {"partition": partition, "context": storage.context}
            parameters = signature(self._load).parameters
            arguments = {p: offered[p] for p in parameters if p in offered}
            named = next((p for p in parameters if p not in offered), None)
            return self._load(**arguments, **({named: name} if named else {}))
        if name in self._paths:
            return Path(self._paths[name].replace(_PARTITION, partition or ""))
        return storage.value(self._makers[name], self.specs[name].key, partition)

    def _materialize(self, key: dg.AssetKey, partition: "Partition") -> NextStep:
        ui_action = f"materialize {'that partition of ' * bool(partition)}{key.to_user_string()}"
        option = "-f" if self._module.endswith(".py") else "-m"
        words = [option, self._module, "--select", key.to_user_string()]
        words += ["--partition", partition] if partition else []
        return NextStep(f"dagster asset materialize {shlex.join(words)}", ui_action)

    def _template(self, name: str, path: str) -> str:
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

    def _file(self, name: str) -> Path:
        return description_path(self.descriptions, name)

    def _with_description(self, spec: dg.AssetSpec) -> dg.AssetSpec:
        about = described(self._file(spec.key.path[-1]))
        return spec.replace_attributes(
            description="\n\n".join(filter(None, [about["description"], spec.description])),
            metadata={**about["metadata"], **spec.metadata},
        )
