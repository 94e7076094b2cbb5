"""Arrange a graph's steps so that blocking checks run between an asset and those downstream.

Dagster stops only later steps. A step that computes several assets, as dbt's does, is therefore
split wherever one of them has to wait for a blocking check.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from graphlib import TopologicalSorter

import dagster as dg
from dagster._utils.warnings import disable_dagster_warnings

Edges = Mapping[dg.AssetKey, Collection[dg.AssetKey]]


class StepOrder:
    """Which assets must be computed after which blocking checks."""

    def __init__(
        self,
        assets: Iterable[dg.AssetsDefinition],
        blocking: Collection[dg.AssetKey],
        references: Edges,
    ) -> None:
        self._blocking = blocking
        self._parents = defaultdict[dg.AssetKey, set[dg.AssetKey]](set)
        self._referenced = defaultdict[dg.AssetKey, set[dg.AssetKey]](set)
        self.circular: set[dg.AssetKey] = set()
        """The assets that reference one which waits for them, so `references` cannot block."""
        self._together: dict[dg.AssetKey, set[dg.AssetKey]] = {}
        """Assets that start at once, and so share one set of parents."""
        assets = list(assets)
        for spec in (spec for asset in assets for spec in asset.specs):
            self._parents[spec.key] = {dep.asset_key for dep in spec.deps} - {spec.key}
        for asset in assets if blocking else ():  # Such as dbt's test of a relationship.
            for check in (each for each in asset.check_specs if each.asset_key in asset.keys):
                for other in sorted(dep.asset_key for dep in check.additional_deps):
                    self._order_for_check(check.asset_key, other, same_step=other in asset.keys)
        for key in sorted(blocking):
            if self._leads_to(references[key], key):
                self.circular.add(key)
            else:
                self._referenced[key] = set(references[key])
        self._levels = self._count_levels() if blocking else {}

    def split(self, asset: dg.AssetsDefinition) -> list[dg.AssetsDefinition]:
        """Return the asset as one step for each level, if it can be run in parts."""
        by_level = defaultdict[int, set[dg.AssetKey]](set)
        for key in asset.keys:
            by_level[self._levels.get(key, 0)].add(key)
        if len(by_level) < 2 or not (asset.is_executable and asset.can_subset):
            return [asset]
        # A check of an asset from another step, such as a dbt source, goes with the first part.
        checks = defaultdict[int, set[dg.AssetCheckKey]](set)
        for check in asset.check_keys:
            is_own = check.asset_key in asset.keys
            checks[self._levels[check.asset_key] if is_own else min(by_level)].add(check)
        return [_part(asset, by_level[level], checks[level]) for level in sorted(by_level)]

    def _order_for_check(self, key: dg.AssetKey, other: dg.AssetKey, same_step: bool) -> None:
        """Compute an asset with another that its check reads, or failing that after it.

        dbt runs such a test with either model, so apart it would read the other's old rows.
        """
        own = self._together.get(key, {key})
        both = own | self._together.get(other, {other})
        parents = {parent for each in both for parent in self._parents[each]}
        if same_step and not any(self._leads_to(parents, each) for each in both):
            self._parents |= dict.fromkeys(both, parents)
            self._together |= dict.fromkeys(both, both)
        elif not any(self._leads_to([other], each) for each in own):
            self._parents[key].add(other)

    def _waits_for(self, key: dg.AssetKey) -> set[dg.AssetKey]:
        return self._parents[key] | self._referenced[key]

    def _leads_to(self, starts: Iterable[dg.AssetKey], goal: dg.AssetKey) -> bool:
        """Return whether any of `starts` is `goal`, or waits for it however indirectly."""
        seen, pending = set[dg.AssetKey](), set(starts)
        while pending and goal not in pending:
            seen |= pending
            pending = {other for key in pending for other in self._waits_for(key)} - seen
        return bool(pending)

    def _count_levels(self) -> dict[dg.AssetKey, int]:
        """Return how many rounds of blocking checks must finish before each asset can start."""
        starts: dict[dg.AssetKey, int] = {}
        cleared: dict[dg.AssetKey, int] = {}
        graph = {key: self._waits_for(key) for key in list(self._parents)}
        for key in TopologicalSorter(graph).static_order():
            starts[key] = max((cleared[each] for each in self._parents[key]), default=0)
            ready = max([starts[key], *(cleared[each] for each in self._referenced[key])])
            cleared[key] = ready + (key in self._blocking)
        return starts


def _part(
    asset: dg.AssetsDefinition, keys: set[dg.AssetKey], checks: set[dg.AssetCheckKey]
) -> dg.AssetsDefinition:
    """Return a subset that has only its own specs, since Dagster refuses a spec defined twice."""
    attributes = asset.subset_for(keys, checks).get_attributes_dict()
    attributes["specs"] = [spec for spec in asset.specs if spec.key in keys]
    with disable_dagster_warnings():
        return dg.AssetsDefinition.dagster_internal_init(**attributes)
