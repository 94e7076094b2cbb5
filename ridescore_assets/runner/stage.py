"""The stages, what each reads and its fingerprint, from their source and without importing them."""

import ast
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from drift import code_fingerprint, syntax_tree
from ridescore_assets import stages
from ridescore_assets.sources.declared import SNAPSHOT_DATE, Source, read_sources
from ridescore_core import CannotRun

_OTHER_ASSETS = ("dc_snapshot", "data_package", "schema_snapshots", "drift_report")


@dataclass(frozen=True)
class Stage:
    """A file in `stages/`. The parameters of its `build` function name what it reads.

    Any other parameter is a setting, and has a default.
    """

    path: Path
    parameters: tuple[str, ...]
    line: int
    fault: str | None = None
    """Why it cannot run, with its file and line."""
    sources: Mapping[str, Source] = field(default_factory=dict)
    as_files: tuple[str, ...] = ()
    """The parameters that are annotated as `Path`."""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def module(self) -> str:
        return f"{stages.__name__}.{self.name}"

    @property
    def reads_date(self) -> bool:
        return SNAPSHOT_DATE in self.parameters

    @property
    def datasets(self) -> tuple[str, ...]:
        return tuple(n for n in self.parameters if n not in (*self.sources, SNAPSHOT_DATE))


def all_stages() -> dict[str, Stage]:
    """By dataset, each after the stages that it reads. A broken one is there, with its fault."""
    files = sorted(Path(stages.__path__[0]).glob("[!_.]*.py"))
    names = [path.stem for path in files if path.stem not in _OTHER_ASSETS]
    sources, mistakes = read_sources()
    parsed = (_parse(path, [*names, *sources, SNAPSHOT_DATE]) for path in files)
    found = {stage.name: _with_sources(stage, sources, mistakes, names) for stage in parsed}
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


def parser_version() -> str:
    """The fingerprint of the code that reads source files."""
    return code_fingerprint("ridescore_assets.runner.frames")


def normalization_version(stage: Stage) -> str:
    """The fingerprint of a stage and the stages that it reads."""
    return code_fingerprint(*(each.module for each in stages_behind(stage.name)))


def _with_sources(
    stage: Stage, sources: Mapping[str, Source], mistakes: str | None, datasets: Collection[str]
) -> Stage:
    """A stage may be named for its source, as long as no other stage asks for that name."""
    read = {name: sources[name] for name in stage.parameters if name in sources}
    clashes = (
        f"{stage.path}:{stage.line}: {name} is both a source and a dataset; rename one of them"
        for name in read
        if name in datasets and name != stage.name
    )
    return replace(stage, sources=read, fault=mistakes or stage.fault or next(clashes, None))


def _parse(path: Path, known: Collection[str]) -> Stage:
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
            return _from_signature(path, node, known)
    fault = f"{path}:1: there is no build() function; start a helper file's name with _"
    return Stage(path, (), 1, fault)


def _from_signature(path: Path, build: ast.FunctionDef, known: Collection[str]) -> Stage:
    taken = build.args
    parameters = [*taken.args, *taken.kwonlyargs]
    padding = [None] * (len(taken.args) - len(taken.defaults))
    faults = (
        f"{path}:{build.lineno}: build() asks for {each.arg}, which is none of: "
        f"{', '.join(known)}\ndeclare it in sources.yaml, or give it a default if it is a setting"
        for each, default in zip(
            parameters, [*padding, *taken.defaults, *taken.kw_defaults], strict=False
        )
        if each.arg not in known and default is None
    )
    read = tuple(each.arg for each in parameters if each.arg in known)
    kinds = {each.arg: ast.unparse(each.annotation) for each in parameters if each.annotation}
    as_files = tuple(name for name, kind in kinds.items() if re.search(r"\bPath\b", kind))
    return Stage(path, read, build.lineno, next(faults, None), as_files=as_files)
