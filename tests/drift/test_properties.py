"""Rules that hold for any tables, provenance and context."""

import json
from datetime import UTC

import msgspec
import pyarrow as pa
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from drift.cascade import Verdict, classify_change
from drift.diff import diff_snapshots
from drift.gates import DriftContext
from drift.snapshot import SchemaSnapshot
from drift.summary import summarize
from tests.drift.tables import snapshot

VALUES = [
    (pa.int64(), st.integers(-(2**63), 2**63 - 1)),
    (pa.int64(), st.integers(0, 5)),
    (pa.float64(), st.floats()),
    (pa.bool_(), st.booleans()),
    (pa.date32(), st.dates()),
    (pa.string(), st.text(max_size=12)),
    (pa.string(), st.text("0123456789.,-/e% ", max_size=10)),
    (pa.string(), st.sampled_from(["red", "Red", "green", "n/a"])),
]


@st.composite
def tables(draw):
    rows = draw(st.integers(0, 14))
    columns = {}
    for name in draw(st.lists(st.sampled_from("abcdeA"), unique=True, max_size=4)):
        kind, values = draw(st.sampled_from(VALUES))
        columns[name] = pa.array(
            draw(st.lists(values | st.none(), min_size=rows, max_size=rows)), kind
        )
    return pa.table(columns)


versions = st.sampled_from([None, "unknown", "1", "2"])
maybe = st.none() | st.booleans()
moments = st.none() | st.datetimes(timezones=st.just(UTC))
snapshots = st.builds(
    snapshot,
    tables(),
    exact=st.booleans(),
    parser_version=versions,
    normalization_version=versions,
    layout_profile=versions,
    header_quality=versions,
    is_truncated=maybe,
)
contexts = st.builds(DriftContext, maybe, maybe, moments, moments, st.none() | snapshots)
quick = settings(max_examples=60, phases=[Phase.generate])  # Shrinking tables takes minutes.


@quick
@given(snapshots, snapshots, contexts)
def test_no_gate_accuses(before, after, context):  # FR-001
    """Whatever is known, it can only take a change off a person's list, never put one on."""
    informed = classify_change(before, after, context)
    uninformed = classify_change(before, after, DriftContext(like_for_like=True))
    assert informed.diff == uninformed.diff
    assert uninformed.is_actionable != uninformed.diff.is_empty
    assert informed.verdict in ("exonerated", uninformed.verdict)


@quick
@given(snapshots, snapshots, contexts)
def test_a_gate_that_lacks_its_input_is_recorded_and_never_exonerates(before, after, context):
    found = classify_change(before, after, context)
    inputs = {
        "G0_identity": [context.same_resource],
        "G2_sibling": [context.siblings],
        "G4_freshness": [context.before_published, context.after_published],
        "G7_persistence": [context.next_capture],
    }
    assert {gate for gate in inputs if None in inputs[gate]} <= set(found.gates_not_evaluated)
    assert found.exonerated_by not in found.gates_not_evaluated


@quick
@given(snapshots, snapshots, contexts)
def test_a_verdict_is_whole_and_survives_storage(before, after, context):
    found = classify_change(before, after, context)
    assert found.reason and found.diff == diff_snapshots(before, after)
    assert bool(found.change_classes) == found.is_actionable
    assert msgspec.json.decode(json.dumps(found.as_json(), allow_nan=False), type=Verdict) == found
    assert SchemaSnapshot.from_json(before.to_json()) == before
    assert sum(summarize([found]).exonerated_by_gate.values()) == (found.verdict == "exonerated")


@quick
@given(tables(), st.randoms())
def test_the_order_of_rows_is_no_part_of_a_snapshot(table, random):
    order = pa.array(random.sample(range(len(table)), len(table)), pa.int64())
    assert snapshot(table.take(order)).digest == snapshot(table).digest


@quick
@given(tables(), st.permutations("uvwx"))
def test_every_column_is_accounted_for_and_renamed_only_to_its_own_values(table, names):
    renamed = table.rename_columns(names[: table.num_columns])
    found = diff_snapshots(snapshot(table), snapshot(renamed))
    pairs = {rename.before: rename.after for rename in found.renamed_candidates}
    assert sorted([*pairs, *found.removed]) == sorted(table.column_names)
    assert sorted([*pairs.values(), *found.added]) == sorted(renamed.column_names)
    assert pairs.items() <= set(zip(table.column_names, names, strict=False))
    assert not found.value_shifts and not found.type_changed
