"""Find the stages, their inputs and their code versions, without importing them."""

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
    error: str | None = None
    """Why the stage cannot run, with the file and line."""
    sources: Mapping[str, Source] = field(default_factory=dict)
    path_parameters: tuple[str, ...] = ()
    """The parameters that are annotated as `Path`."""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def module(self) -> str:
        return f"{stages.__name__}.{self.name}"

    def takes_path(self, source: str) -> bool:
        """Return whether the stage gets this source's path, rather than a frame."""
        return source in self.path_parameters or not self.sources[source].is_table

    @property
    def reads_date(self) -> bool:
        return SNAPSHOT_DATE in self.parameters

    @property
    def datasets(self) -> tuple[str, ...]:
        return tuple(n for n in self.parameters if n not in (*self.sources, SNAPSHOT_DATE))


def all_stages() -> dict[str, Stage]:
    """Return the stages by dataset, in dependency order. A broken stage has its `error` set."""
    files = sorted(Path(stages.__path__[0]).glob("[!_.]*.py"))
    names = [path.stem for path in files if path.stem not in _OTHER_ASSETS]
    sources, source_errors = read_sources()
    parsed = (_parse(path, [*names, *sources, SNAPSHOT_DATE]) for path in files)
    found = {stage.name: _with_sources(stage, sources, source_errors, names) for stage in parsed}
    while True:
        order = TopologicalSorter({name: stage.datasets for name, stage in found.items()})
        try:
            return {name: found[name] for name in order.static_order()}
        except CycleError as error:
            stage = found[error.args[1][0]]
            problem = f"{stage.path}:{stage.line}: stages read one another: "
            found[stage.name] = Stage(
                stage.path, (), stage.line, problem + " -> ".join(error.args[1])
            )


def stage_named(dataset: str) -> Stage:
    known = all_stages()
    if dataset not in known:
        raise CannotRun(
            f"no stage builds {dataset}: the datasets are {', '.join(known)}\n"
            "for a file of your own, add: --data FILE; for your own project's asset: -m MODULE"
        )
    return known[dataset]


def required_stages(dataset: str) -> list[Stage]:
    """Return the dataset's stage and all upstream ones, in order. Raise if one is broken."""
    known, needed = all_stages(), {stage_named(dataset).name}
    for stage in reversed(known.values()):
        if stage.name in needed:
            needed.update(stage.datasets)
    required = [stage for stage in known.values() if stage.name in needed]
    if problem := next((stage.error for stage in required if stage.error), None):
        raise CannotRun(problem)
    return required


def parser_version() -> str:
    """Return the fingerprint of the code that reads source files."""
    return code_fingerprint("ridescore_assets.runner.frames")


def normalization_version(stage: Stage) -> str:
    """Return the fingerprint of a stage and the stages that it reads."""
    return code_fingerprint(*(each.module for each in required_stages(stage.name)))


def _with_sources(
    stage: Stage,
    sources: Mapping[str, Source],
    source_errors: str | None,
    datasets: Collection[str],
) -> Stage:
    """Attach the stage's sources. It may share a source's name, if no other stage reads that."""
    read = {name: sources[name] for name in stage.parameters if name in sources}
    clashes = (
        f"{stage.path}:{stage.line}: {name} is both a source and a dataset; rename one of them"
        for name in read
        if name in datasets and name != stage.name
    )
    return replace(stage, sources=read, error=source_errors or stage.error or next(clashes, None))


def _parse(path: Path, known: Collection[str]) -> Stage:
    if path.stem in _OTHER_ASSETS:
        problem = f"{path}:1: another asset is called {path.stem}; rename this file"
        return Stage(path.with_stem(f"{path.stem}_stage"), (), 1, problem)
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
    problem = f"{path}:1: there is no build() function; start a helper file's name with _"
    return Stage(path, (), 1, problem)


def _from_signature(path: Path, build: ast.FunctionDef, known: Collection[str]) -> Stage:
    signature = build.args
    parameters = [*signature.args, *signature.kwonlyargs]
    padding = [None] * (len(signature.args) - len(signature.defaults))
    problems = (
        f"{path}:{build.lineno}: build() asks for {each.arg}, which is none of: "
        f"{', '.join(known)}\ndeclare it in sources.yaml, or give it a default if it is a setting"
        for each, default in zip(
            parameters, [*padding, *signature.defaults, *signature.kw_defaults], strict=False
        )
        if each.arg not in known and default is None
    )
    read = tuple(each.arg for each in parameters if each.arg in known)
    annotations = {each.arg: ast.unparse(each.annotation) for each in parameters if each.annotation}
    paths = tuple(name for name, text in annotations.items() if re.search(r"\bPath\b", text))
    return Stage(path, read, build.lineno, next(problems, None), path_parameters=paths)
