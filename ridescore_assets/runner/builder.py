"""Run a stage and store its output, unless that output is current."""

import io
import math
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from importlib import import_module
from numbers import Integral, Real
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ridescore_assets.project import Project
from ridescore_assets.refresh import refresh, supply
from ridescore_assets.runner.frames import dataset_frame, source_frame
from ridescore_assets.runner.stage import (
    Stage,
    normalization_version,
    parser_version,
    stages_behind,
)
from ridescore_assets.runner.stamp import Stamp, inputs_of, read_stamp, write_stamped
from ridescore_assets.runner.undeclared_inputs import UndeclaredInputs, changed_files, noting_inputs
from ridescore_assets.sources.declared import SNAPSHOT_DATE
from ridescore_assets.sources.raw_snapshot import RawSnapshot
from ridescore_core import CannotRun, DataError, UserError
from table_io import Table, content_digest, open_table


def build_dataset(
    project: Project, stage: Stage, snapshot: RawSnapshot, force: bool = False
) -> tuple[Stamp, bool]:
    """The stamp of the stage's current output, and whether it had to be computed."""
    versions = parser_version(), normalization_version(stage)
    for source in stage.sources.values():
        supply(project, snapshot, source)
    upstream = {}
    for name in stage.datasets:
        if (stamp := read_stamp(project.dataset_file(name))) is None:
            raise CannotRun(
                f"{stage.name} reads {name}, which is not built or was changed by hand\n"
                "run: ridescore build"
            )
        upstream[name] = stamp
    made_from = inputs_of(stage, snapshot, upstream), *versions
    path = project.dataset_file(stage.name)
    last = None if force else read_stamp(path)
    if (
        last
        and (last.inputs, last.parser_version, last.normalization_version) == made_from
        and not last.unseen
        and not changed_files(last.files)
    ):
        return last, False

    table, facts, read = _run(stage, snapshot, lambda name: open_table(project.dataset_file(name)))
    files = {name: state for each in upstream.values() for name, state in each.files.items()}
    data = table.read()
    content = content_digest(data), data.num_rows
    stamp = Stamp(snapshot.date, *made_from, *content, facts, files | read.files, read.unseen)
    write_stamped(table, stamp, path)
    return stamp, True


def bring_up_to_date(project: Project, dataset: str) -> list[str]:
    """Build a dataset and those that it rests on, without checks. Names the stages that ran."""
    stages = stages_behind(dataset)
    with project.lock():
        try:
            snapshot = project.selected_snapshot()
        except CannotRun:
            snapshot = refresh(project)
        project.select(snapshot)
        return [stage.name for stage in stages if build_dataset(project, stage, snapshot)[1]]


def compute(dataset: str, snapshot: RawSnapshot) -> Table:
    """What today's code makes of a snapshot. Nothing is stored."""
    tables: dict[str, Table] = {}
    for stage in stages_behind(dataset):
        tables[stage.name] = _run(stage, snapshot, tables.__getitem__)[0]
    return tables[dataset]


def _run(
    stage: Stage, snapshot: RawSnapshot, read: Callable[[str], Table]
) -> tuple[Table, Mapping[str, int | float], UndeclaredInputs]:
    """The output, its facts, and what the stage read for itself."""
    paths = {name: snapshot.path(source) for name, source in stage.sources.items()}
    inputs = {
        **paths,
        **{
            name: source_frame(paths[name], source.entry.format)
            for name, source in stage.sources.items()
            if source.is_table and name not in stage.as_files
        },
        **{name: dataset_frame(read(name)) for name in stage.datasets},
        **({SNAPSHOT_DATE: snapshot.date} if stage.reads_date else {}),
    }
    try:
        # A stage's print() must not land in a command's JSON.
        with redirect_stdout(sys.stderr), noting_inputs(paths.values()) as undeclared:
            frame = import_module(stage.module).build(**inputs)
    except UserError:
        raise
    except Exception as error:
        raise CannotRun(_fault_in(stage, error)) from None
    if not isinstance(frame, pd.DataFrame):
        raise CannotRun(f"{stage.path}: build() returned {type(frame).__name__}, not a frame")
    facts = _facts(stage, frame)
    try:
        return _as_stored(open_table(frame)), facts, undeclared
    except (DataError, pa.ArrowException) as error:
        raise CannotRun(f"{stage.path}: build()'s frame cannot be stored: {error}") from None


def _as_stored(table: Table) -> Table:
    """In the types that Parquet gives back, so that the digest holds for the file."""
    file = io.BytesIO()
    pq.write_table(table.read(), file, compression=None)
    return Table.of(pq.ParquetFile(file).read(), table.geometry)


def _fault_in(stage: Stage, error: Exception) -> str:
    """The error, with only those lines of its stack trace that a stage's author wrote."""
    trace = traceback.extract_tb(error.__traceback__)
    own = [line for line in trace if Path(line.filename).is_relative_to(stage.path.parent)]
    lines = [*traceback.format_list(own), *traceback.format_exception_only(error)]
    return f"the stage {stage.name} failed\n{''.join(lines).rstrip()}"


def _facts(stage: Stage, frame: pd.DataFrame) -> dict[str, int | float]:
    facts = {}
    for name, fact in frame.attrs.get("facts", {}).items():
        if not (isinstance(fact, Real) and math.isfinite(fact)):
            raise CannotRun(f"{stage.path}: the fact {name} is {fact}, not a finite number")
        facts[str(name)] = int(fact) if isinstance(fact, Integral) else float(fact)
    return facts
