"""An asset's value, read back through its own IO manager.

It is no input of the step, since Dagster fails a step whose input is missing. Nor is it read with
Dagster's `load_asset_value`, which starts two instances for each value. That and
`build_input_context` also log to the terminal.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import dagster as dg

from asset_checks.check_results import latest_materialization

StepContext = dg.AssetExecutionContext | dg.AssetCheckExecutionContext

_NO_VALUE = "it returns none; say where it writes, with path=, load= or database="
_EXTERNAL = "it is an external asset; say where it lies, with path=, load= or database="
_NOT_MATERIALIZED = "it has not been materialized"
_CONFIG = "resolved_config"
_UNKNOWN_TYPE = dg.DagsterType(lambda _context, _value: True, "Unknown", typing_type=Any)


class NoValue(LookupError):
    """The asset hands Dagster no value, or none is stored and its definition promises none."""


@dataclass(frozen=True)
class Storage:
    """Where assets' values are looked up: from a step of a run, or from a command."""

    instance: dg.DagsterInstance
    resources: Mapping[str, dg.ResourceDefinition]
    context: StepContext | None = None

    @classmethod
    def of(cls, context: StepContext) -> Self:
        """Return the storage that a step of a run uses."""
        return cls(context.instance, context.job_def.resource_defs, context)

    def is_materialized(self, key: dg.AssetKey, partition: str | None) -> bool:
        """Return whether the instance has a materialization of the asset or its partition."""
        return latest_materialization(self.instance, key, partition) is not None

    def value(self, asset: dg.AssetsDefinition, key: dg.AssetKey, partition: str | None) -> object:
        """Load an asset's stored value, or raise `LookupError` if it has none."""
        spec, manager = asset.get_asset_spec(key), asset.get_io_manager_key_for_asset_key(key)
        output = asset.get_output_name_for_asset_key(key) if asset.is_executable else None
        dagster_type = asset.node_def.output_def_named(output).dagster_type if output else None
        if dagster_type and dagster_type.is_nothing:
            raise NoValue(_NO_VALUE)
        known = {**self.resources, **asset.resource_defs}
        needed = {name: known[name] for name in _with_requirements(manager, known)}
        # Some managers read their configuration from the context, so have Dagster resolve it.
        needed[_CONFIG] = dg.ResourceDefinition(
            lambda init: init.resource_config, known[manager].config_schema
        )
        given: Any = self.context.run.run_config.get("resources", {}) if self.context else {}
        config = {name: given[name] for name in needed if name in given}
        config |= {_CONFIG: given[manager]} if manager in given else {}
        scheme = spec.partitions_def
        with dg.build_resources(needed, self.instance, config) as resources:
            common: dict[str, Any] = {
                "asset_key": key,
                "dagster_type": dagster_type or _UNKNOWN_TYPE,
                "log_manager": dg.DagsterLogManager.create([]),
                "resource_config": getattr(resources, _CONFIG),
                "resources": resources,
                "partition_key": partition,
                "asset_partitions_def": scheme,
                "asset_partitions_subset": scheme
                and partition
                and scheme.empty_subset().with_partition_keys([partition]),
            }
            upstream = dg.OutputContext(name=output, definition_metadata=spec.metadata, **common)
            context = dg.InputContext(upstream_output=upstream, instance=self.instance, **common)
            try:
                value = getattr(resources, manager).load_input(context)
            except FileNotFoundError:
                if self.is_materialized(key, partition):
                    raise
                if not asset.is_executable:
                    raise NoValue(_EXTERNAL) from None
                is_promised = dagster_type and not dagster_type.is_any
                raise (LookupError if is_promised else NoValue)(_NOT_MATERIALIZED) from None
        if value is None:
            raise NoValue(_NO_VALUE)
        # A database answers for a partition that was never written with no rows, and no error.
        is_empty = hasattr(value, "__len__") and not len(value)
        if partition and is_empty and not self.is_materialized(key, partition):
            raise LookupError(_NOT_MATERIALIZED)
        return value


def _with_requirements(name: str, known: Mapping[str, dg.ResourceDefinition]) -> Iterator[str]:
    """Yield a resource's name, and the names of all resources that it requires."""
    yield name
    for other in known[name].get_required_resource_keys(known):
        yield from _with_requirements(other, known)
