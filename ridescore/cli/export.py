"""`ridescore export`: print descriptions in another tool's form."""

import json
from pathlib import Path

import click
import yaml

import data_package
from descriptions import description_files, description_path, read_description, rules_of
from ridescore.cli import options
from ridescore.cli.dataset_lookup import DatasetLookup
from ridescore_core import CannotRun, printable


@click.command("export")
@click.argument("datasets", metavar="[DATASET]...", nargs=-1)
@click.option("--to", "form", required=True, type=click.Choice(["table-schema", "odcs", "dbt"]))
@options.module_option
@options.descriptions_option
def command(
    datasets: tuple[str, ...], form: str, module: str | None, descriptions: Path | None
) -> None:
    """Print some descriptions, or all, as a Table Schema, an ODCS contract or dbt's YAML."""
    from descriptions import dbt_properties, odcs_contract

    folders = DatasetLookup(module, descriptions).folders(
        datasets[0] if len(datasets) == 1 else None
    )
    paths = {p.stem: p for folder in folders if folder.is_dir() for p in description_files(folder)}
    if not paths:
        raise CannotRun(f"there are no descriptions in {folders[0]}")

    def path_of(name: str) -> Path:
        return paths.get(name) or description_path(folders[0], name)

    chosen = [read_description(path_of(name)) for name in dict.fromkeys(datasets or paths)]
    referenced = {r.dataset for each in chosen for r in each.references if not r.to}
    keys = {name: read_description(path_of(name)).key for name in referenced}
    if keyless := sorted(name for name, key in keys.items() if not key):
        raise CannotRun(f"{keyless[0]} is referenced, but has no key")
    write = {
        "table-schema": data_package.table_schemas,
        "odcs": odcs_contract,
        "dbt": dbt_properties,
    }
    content, left = write[form](chosen, keys)
    if form == "table-schema":
        content = content["resources"][0]["schema"] if len(datasets) == 1 else content
        click.echo(json.dumps(content, indent=2, ensure_ascii=False))
    else:
        click.echo(yaml.safe_dump(content, sort_keys=False, allow_unicode=True), nl=False)

    left += [(each.dataset, rule) for each in chosen for rule in rules_of(each) if rule.tolerance]
    for dataset, rule in left:
        what = f"{rule.check} of {', '.join(rule.columns) or 'the dataset'}"
        why = f", which tolerates {rule.tolerance}" if rule.tolerance else ""
        click.echo(printable(f"{dataset}: not carried over: {what}{why}"), err=True)
    for draft in (each.dataset for each in chosen if each.unwritten()):
        click.echo(f"{draft} is a draft, so its TODOs are in the output", err=True)
