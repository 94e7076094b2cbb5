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

from ridescore_assets.project import BUILD, Project
from ridescore_assets.raw_data import ensure_snapshot, ensure_source
from ridescore_assets.runner.frames import dataset_frame, source_frame
from ridescore_assets.runner.stage import (
    Stage,
    normalization_version,
    parser_version,
    required_stages,
)
from ridescore_assets.runner.stamp import Stamp, input_hashes, read_stamp, write_stamped
from ridescore_assets.runner.untracked_inputs import untracked_input
from ridescore_assets.sources.declared import SNAPSHOT_DATE
from ridescore_assets.sources.raw_snapshot import RawSnapshot
from ridescore_core import CannotRun, DataError, UserError
from table_io import Table, content_digest, open_table


def build_dataset(
    project: Project, stage: Stage, snapshot: RawSnapshot, force: bool = False
) -> tuple[Stamp, bool]:
    """Run the stage unless it is current. Return its output's stamp, and whether it ran."""
    versions = parser_version(), normalization_version(stage)
    for source in stage.sources.values():
        ensure_source(project, snapshot, source)
    upstream = {}
    for name in stage.datasets:
        if (stamp := read_stamp(project.dataset_file(name))) is None:
            raise CannotRun(
                f"{stage.name} reads {name}, which is not built or was changed by hand",
                next_step=BUILD,
            )
        upstream[name] = stamp
    made_from = input_hashes(stage, snapshot, upstream), *versions
    path = project.dataset_file(stage.name)
    reason = untracked_input(stage)
    last = None if force or reason else read_stamp(path)
    if last and (last.inputs, last.parser_version, last.normalization_version) == made_from:
        return last, False

    table, facts = _run(stage, snapshot, lambda name: open_table(project.dataset_file(name)))
    inherited = (earlier.untracked_input for earlier in upstream.values())
    data = table.read()
    content = content_digest(data), data.num_rows
    stamp = Stamp(
        snapshot.date, *made_from, *content, facts, reason or next(filter(None, inherited), None)
    )
    write_stamped(table, stamp, path)
    return stamp, True


def bring_up_to_date(project: Project, dataset: str) -> list[str]:
    """Build a dataset and its upstream datasets, without checks. Return the stages that ran."""
    stages = required_stages(dataset)
    with project.lock():
        try:
            snapshot = project.selected_snapshot()
        except CannotRun:
            snapshot = ensure_snapshot(project)
        project.select(snapshot)
        return [stage.name for stage in stages if build_dataset(project, stage, snapshot)[1]]


def compute(dataset: str, snapshot: RawSnapshot) -> Table:
    """Compute a dataset from a snapshot with today's code, and store nothing."""
    tables: dict[str, Table] = {}
    for stage in required_stages(dataset):
        tables[stage.name] = _run(stage, snapshot, tables.__getitem__)[0]
    return tables[dataset]


def _run(
    stage: Stage, snapshot: RawSnapshot, read: Callable[[str], Table]
) -> tuple[Table, Mapping[str, int | float]]:
    """Call the stage's `build` function, and return its output and its facts."""
    inputs = {
        **{
            name: snapshot.path(source)
            if stage.takes_path(name)
            else source_frame(snapshot.path(source), source.entry.format)
            for name, source in stage.sources.items()
        },
        **{name: dataset_frame(read(name)) for name in stage.datasets},
        **({SNAPSHOT_DATE: snapshot.date} if stage.reads_date else {}),
    }
    try:
        # A stage's print() must not land in a command's JSON.
        with redirect_stdout(sys.stderr):
            frame = import_module(stage.module).build(**inputs)
    except UserError:
        raise
    except Exception as error:
        raise CannotRun(_failure_message(stage, error)) from None
    if not isinstance(frame, pd.DataFrame):
        raise CannotRun(f"{stage.path}: build() returned {type(frame).__name__}, not a frame")
    facts = _facts(stage, frame)
    try:
        return _as_stored(open_table(frame)), facts
    except (DataError, pa.ArrowException) as error:
        raise CannotRun(f"{stage.path}: build()'s frame cannot be stored: {error}") from None


def _as_stored(table: Table) -> Table:
    """Round-trip a table through Parquet, so that its digest will match the written file's."""
    file = io.BytesIO()
    pq.write_table(table.read(), file, compression=None)
    return Table.of(pq.ParquetFile(file).read(), table.geometry)


def _failure_message(stage: Stage, error: Exception) -> str:
    """Format the error with only those lines of its stack trace that a stage's author wrote."""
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
