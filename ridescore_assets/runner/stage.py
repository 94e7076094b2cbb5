"""Find the stages and what each reads, from their source and without importing them."""

import ast
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from ridescore_assets import stages
from ridescore_assets.sources.raw_snapshot import SOURCE_FILES
from table_io.errors import CannotRun

SNAPSHOT_DATE = "snapshot_date"


@dataclass(frozen=True)
class Stage:
    """A file in `stages/`. The parameters of its `build` function name what it reads."""

    path: Path
    parameters: tuple[str, ...]
    line: int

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
    """By dataset, each after the stages that it reads."""
    files = sorted(Path(stages.__file__).parent.glob("[!_.]*.py"))
    found = {path.stem: _parse(path) for path in files}
    for stage in found.values():
        if unknown := [name for name in stage.datasets if name not in found]:
            raise CannotRun(
                f"{stage.path}:{stage.line}: build() asks for {unknown[0]}, which is none of: "
                + ", ".join([*found, *SOURCE_FILES, SNAPSHOT_DATE])
            )
    order = TopologicalSorter({name: stage.datasets for name, stage in found.items()})
    try:
        return {name: found[name] for name in order.static_order()}
    except CycleError as error:
        raise CannotRun(f"stages read one another: {' -> '.join(error.args[1])}") from None


def stages_behind(dataset: str) -> list[Stage]:
    """The dataset's stage, after every stage that it rests on."""
    known = all_stages()
    if dataset not in known:
        raise CannotRun(
            f"no stage builds {dataset}: the datasets are {', '.join(known)}\n"
            "for a file of your own, add: --data FILE"
        )
    needed = {dataset}
    for stage in reversed(known.values()):
        if stage.name in needed:
            needed.update(stage.datasets)
    return [stage for stage in known.values() if stage.name in needed]


def syntax_tree(source: bytes, path: Path) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        raise CannotRun(f"{path}:{error.lineno}: {error.msg}") from None


def _parse(path: Path) -> Stage:
    for node in syntax_tree(path.read_bytes(), path).body:
        if isinstance(node, ast.FunctionDef) and node.name == "build":
            parameters = tuple(a.arg for a in (*node.args.args, *node.args.kwonlyargs))
            return Stage(path, parameters, node.lineno)
    raise CannotRun(f"{path} has no build() function; start a helper file's name with _")
