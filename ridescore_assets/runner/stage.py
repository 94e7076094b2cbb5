"""Find the stages and what each reads, from their source and without importing them."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from drift.fingerprints import syntax_tree
from ridescore_assets import stages
from ridescore_assets.sources.raw_snapshot import SOURCE_FILES
from table_io.errors import CannotRun

SNAPSHOT_DATE = "snapshot_date"
_OTHER_ASSETS = ("dc_snapshot", "data_package", "schema_snapshots", "drift_report")


@dataclass(frozen=True)
class Stage:
    """A file in `stages/`. The parameters of its `build` function name what it reads."""

    path: Path
    parameters: tuple[str, ...]
    line: int
    fault: str | None = None
    """Why it cannot run, with its file and line."""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def module(self) -> str:
        return f"{stages.__name__}.{self.name}"

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(name for name in self.parameters if name in SOURCE_FILES)

    @property
    def reads_date(self) -> bool:
        return SNAPSHOT_DATE in self.parameters

    @property
    def datasets(self) -> tuple[str, ...]:
        return tuple(n for n in self.parameters if n not in (*SOURCE_FILES, SNAPSHOT_DATE))


def all_stages() -> dict[str, Stage]:
    """By dataset, each after the stages that it reads. A broken one is there, with its fault."""
    files = sorted(Path(stages.__file__).parent.glob("[!_.]*.py"))
    names = [path.stem for path in files if path.stem not in _OTHER_ASSETS]
    known = [*names, *SOURCE_FILES, SNAPSHOT_DATE]
    found = {stage.name: stage for stage in (_parse(path, known) for path in files)}
    while True:
        order = TopologicalSorter({name: stage.datasets for name, stage in found.items()})
        try:
            return {name: found[name] for name in order.static_order()}
        except CycleError as error:
            stage = found[error.args[1][0]]
            fault = f"{stage.path}:{stage.line}: stages read one another: "
            found[stage.name] = Stage(
                stage.path, (), stage.line, fault + " -> ".join(error.args[1])
            )


def stage_named(dataset: str) -> Stage:
    known = all_stages()
    if dataset not in known:
        raise CannotRun(
            f"no stage builds {dataset}: the datasets are {', '.join(known)}\n"
            "for a file of your own, add: --data FILE; for your own project's asset: -m MODULE"
        )
    return known[dataset]


def stages_behind(dataset: str) -> list[Stage]:
    """The dataset's stage, after every stage that it rests on. None of them is broken."""
    known, needed = all_stages(), {stage_named(dataset).name}
    for stage in reversed(known.values()):
        if stage.name in needed:
            needed.update(stage.datasets)
    behind = [stage for stage in known.values() if stage.name in needed]
    if fault := next((stage.fault for stage in behind if stage.fault), None):
        raise CannotRun(fault)
    return behind


def _parse(path: Path, known: Sequence[str]) -> Stage:
    if path.stem in _OTHER_ASSETS:
        fault = f"{path}:1: another asset is called {path.stem}; rename this file"
        return Stage(path.with_stem(f"{path.stem}_stage"), (), 1, fault)
    source = path.read_bytes()
    try:
        tree = syntax_tree(source, path)
    except CannotRun as error:  # Its signature may still say where it stands in the graph.
        signature = re.search(rb"def build\W(.*?)(:\s*$|\Z)", source, re.DOTALL | re.MULTILINE)
        words = re.findall(r"\w+", signature[1].decode(errors="replace")) if signature else []
        others = (name for name in known if name != path.stem)
        return Stage(path, tuple(name for name in others if name in words), 1, str(error))
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == "build":
            parameters = [a.arg for a in (*node.args.args, *node.args.kwonlyargs)]
            faults = (
                f"{path}:{node.lineno}: build() asks for {name}, which is none of: "
                + ", ".join(known)
                for name in parameters
                if name not in known
            )
            read = tuple(name for name in parameters if name in known)
            return Stage(path, read, node.lineno, next(faults, None))
    fault = f"{path}:1: there is no build() function; start a helper file's name with _"
    return Stage(path, (), 1, fault)
