"""What a project's assets already say of their columns, in their metadata and in dbt."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import asset_checks
from descriptions import Seed, description_path, manifest_seeds, settle_references

if TYPE_CHECKING:
    import dagster as dg


def asset_seeds(described: "Mapping[str, asset_checks.DescribedAssets]") -> dict[str, Seed]:
    """Return a seed for each asset, by the name of its dataset."""
    specs = {name: data.specs[name] for name, data in described.items()}
    manifests: dict[int, Any] = {}
    names = defaultdict[int, dict[str, str]](dict)
    for name, spec in specs.items():
        if wrapper := spec.metadata.get("dagster_dbt/manifest"):
            manifests[id(wrapper.manifest)] = wrapper.manifest
            names[id(wrapper.manifest)][spec.metadata["dagster_dbt/unique_id"]] = name
    seeds = {s.dataset: s for n, each in manifests.items() for s in manifest_seeds(each, names[n])}
    settle_references(seeds.values())
    for name, spec in specs.items():
        if name not in seeds:
            seeds[name] = Seed(name)
            own = asset_checks.described(description_path(described[name].descriptions, name))
            if spec.description != own["description"]:  # or else it came from the description
                _read_spec(seeds[name], spec)
        seeds[name].set(owner=next(iter(spec.owners), None))
        if name != spec.key.path[-1]:
            seeds[name].set(asset=spec.key.to_user_string())
    return seeds


def _read_spec(seed: Seed, spec: "dg.AssetSpec") -> None:
    """Take an asset's prose and constraints. Its types are free text, so the data gives those."""
    seed.set(description=spec.description)
    schema = spec.metadata.get("dagster/column_schema")
    schema = getattr(schema, "schema", schema)
    for column in getattr(schema, "columns", ()):
        name, constraints, tags = column.name, column.constraints, dict(column.tags)
        seed.set(
            name,
            nullable=None if constraints.nullable else False,
            unique=constraints.unique,
            unit=tags.pop("unit", None),
            description=column.description,
            tags=[tag for tag, value in tags.items() if value.lower() != "false"],
        )
        if constraints.unique and not constraints.nullable:
            seed.fields.setdefault("key", [name])
        seed.skip_rest({f"constraint {text}": True for text in constraints.other or ()}, name)
    other = getattr(getattr(schema, "constraints", None), "other", ())
    seed.skip_rest({f"constraint {text}": True for text in other})
