"""Match assets to description files: by a description's `asset`, or else by the key's last part."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import dagster as dg

from descriptions import DescriptionError, description_files, did_you_mean, read_description


def dataset_names(
    keys: Collection[dg.AssetKey], folder: Path, is_whole_project: bool
) -> dict[dg.AssetKey, str]:
    """Return the name of each asset's dataset, whether or not it has a description yet.

    In a whole project, an asset whose last part is taken or shared is named by its whole key, and a
    description that could belong to the wrong asset, or to none, is an error.
    """
    by_text = {key.to_user_string(): key for key in keys}
    names: dict[dg.AssetKey, str] = {}
    unclaimed: dict[str, DescriptionError | None] = {}
    claimed = set[str]()
    for path in description_files(folder) if folder.is_dir() else ():
        try:
            asset = read_description(path).asset
        except DescriptionError as error:
            unclaimed[path.stem] = error
            continue
        if not asset:
            unclaimed[path.stem] = None
            continue
        claimed.add(path.stem)
        if asset in by_text:
            if (other := names.setdefault(by_text[asset], path.stem)) != path.stem:
                raise _invalid(f"{other}.yaml and {path.name} both describe the asset {asset}")
        elif is_whole_project:
            raise _invalid(f"{path}: no asset has the key {asset}{did_you_mean(asset, by_text)}")
    alike = defaultdict[str, list[dg.AssetKey]](list)
    for key in keys:
        if key not in names:
            alike[key.path[-1]].append(key)
    for name, sharing in alike.items():
        if len(sharing) == 1 and name not in claimed:
            names[sharing[0]] = name
        elif name in unclaimed or not (is_whole_project or len(sharing) == 1):
            listed = [key.to_user_string() for key in sharing]
            raise _invalid(
                unclaimed.get(name)
                or f"{' and '.join(listed)} would share one description: say whose {name}.yaml is,"
                f" as in `asset: {listed[0]}`"
            )
        else:
            whole = {key: "_".join(key.path) for key in sharing}
            taken = {*claimed, *alike}
            names |= {k: f"{n}_asset" if n in taken else n for k, n in whole.items()}
    for name in sorted(unclaimed.keys() - names.values()) if is_whole_project else ():
        if error_there := unclaimed[name]:  # Its `asset` may name one that would go unchecked.
            raise _invalid(error_there)
        hint = did_you_mean(name, names.values())
        dg.get_dagster_logger().warning(f"{folder / name}.yaml describes no asset{hint}")
    return names


def _invalid(why: object) -> dg.DagsterInvalidDefinitionError:
    return dg.DagsterInvalidDefinitionError(str(why))
