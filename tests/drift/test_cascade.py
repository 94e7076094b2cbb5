"""The gates, the verdict and the summary. Comments give the spec's number for each rule."""

import builtins
import socket
import time
from datetime import UTC, datetime
from typing import get_args

import pytest

from drift.cascade import classify_change
from drift.gates import DriftContext, Gate
from drift.snapshot import SchemaSnapshot
from drift.summary import summarize
from tests.drift.tables import KNOWN, PROVINCES, snapshot, streets

MONDAY, FRIDAY = datetime(2026, 8, 3, tzinfo=UTC), datetime(2026, 8, 7, tzinfo=UTC)
BASE = streets(60)
WIDER = BASE.assign(note="x")


def verdict(after=WIDER, context=None, **provenance):
    return classify_change(snapshot(BASE, **KNOWN), snapshot(after, **KNOWN | provenance), context)


class TestComparability:
    @pytest.mark.parametrize(
        ("context", "gate"),
        [
            (DriftContext(same_resource=False), "G0_identity"),
            (DriftContext(siblings=True), "G2_sibling"),
        ],
    )
    def test_unlike_things_are_exonerated_before_they_can_be_no_change(self, context, gate):
        # FR-005
        assert verdict(BASE, context).exonerated_by == gate
        assert verdict(WIDER, context).exonerated_by == gate

    def test_without_context_identity_and_sibling_are_not_evaluated(self):  # SC-005
        assert {"G0_identity", "G2_sibling"} <= set(verdict().gates_not_evaluated)
        assert {"G0_identity", "G2_sibling"} <= set(verdict(BASE).gates_not_evaluated)

    def test_a_gate_without_input_is_recorded_and_clears_nothing(self):  # FR-003
        found = classify_change(snapshot(BASE), snapshot(WIDER))
        assert found.verdict == "unexplained"
        assert set(get_args(Gate)) - set(found.gates_not_evaluated) == {
            "G5_sufficiency",
            "G6_uniqueness",
        }

    def test_with_every_input_and_no_excuse_all_gates_fall_through(self):
        context = DriftContext(True, False, MONDAY, FRIDAY, snapshot(WIDER))
        found = verdict(context=context)
        assert (found.verdict, found.gates_not_evaluated) == ("unexplained", ())


class TestOurOwnChanges:
    @pytest.mark.parametrize("field", ["parser_version", "normalization_version"])
    def test_a_diff_across_our_versions_is_exonerated_by_provenance(self, field):  # SC-001
        found = verdict(**{field: "v2"})
        assert (found.exonerated_by, found.change_class) == ("G1_provenance", None)
        assert field in found.reason and "'v2'" in found.reason

    def test_a_new_version_that_changes_nothing_is_no_change(self):
        assert verdict(BASE, parser_version="v2").verdict == "no_change"

    @pytest.mark.parametrize("unknown", [None, "", "unknown", "legacy:unknown"])
    def test_unknown_provenance_is_neither_agreement_nor_difference(self, unknown):  # FR-004
        found = verdict(parser_version=unknown)
        assert found.verdict == "unexplained"
        assert "G1_provenance" in found.gates_not_evaluated

    def test_our_unpivoting_of_a_wide_table_is_exonerated_by_pipeline(self):  # SC-002
        wide = BASE[["block"]].assign(
            **{str(year): BASE.traffic + year for year in range(2019, 2025)}
        )
        long = wide.melt("block", var_name="year")
        before = snapshot(wide, **KNOWN | {"layout_profile": "wide"})
        assert classify_change(before, snapshot(long, **KNOWN)).exonerated_by == "G3_pipeline"
        assert classify_change(snapshot(wide, **KNOWN), snapshot(long, **KNOWN)).is_actionable

    @pytest.mark.parametrize("moved", [{"header_quality": "poor"}, {"is_truncated": True}])
    def test_another_path_through_the_parser_is_exonerated_by_pipeline(self, moved):
        assert verdict(**moved).exonerated_by == "G3_pipeline"

    def test_a_like_for_like_pair_leaves_them_nothing_to_clear(self):
        found = verdict(context=DriftContext(like_for_like=True), layout_profile="wide")
        assert found.is_actionable
        assert "G3_pipeline" not in found.gates_not_evaluated


class TestTime:
    def test_an_older_publication_is_a_stale_copy(self):
        stale = DriftContext(before_published=FRIDAY, after_published=MONDAY)
        assert verdict(context=stale).exonerated_by == "G4_freshness"
        assert verdict(context=DriftContext(None, None, MONDAY, MONDAY)).is_actionable

    def test_a_change_that_the_next_capture_took_back_is_cleared(self):
        refreshed = snapshot(streets(70))
        assert (
            verdict(context=DriftContext(next_capture=refreshed)).exonerated_by == "G7_persistence"
        )

    def test_a_truncated_next_capture_takes_nothing_back(self):
        cut = snapshot(BASE, is_truncated=True)
        assert verdict(context=DriftContext(next_capture=cut)).is_actionable


class TestVerdicts:
    @pytest.mark.parametrize("provenance", [{}, {"parser_version": "p2"}])
    def test_every_verdict_carries_its_diff_and_a_reason_to_check(self, provenance):  # FR-009
        found = verdict(**provenance)
        assert found.diff.added == ("note",)
        assert ("'p2'" if provenance else "added 'note'") in found.reason

    def test_stored_snapshots_classify_with_no_file_clock_or_network(self, monkeypatch):  # FR-002
        stored = [snapshot(table, **KNOWN).to_json() for table in (BASE, WIDER)]
        expected = verdict()
        with monkeypatch.context() as without:
            for module, name in ((builtins, "open"), (socket, "socket"), (time, "time")):
                without.delattr(module, name)
            found = classify_change(*map(SchemaSnapshot.from_json, stored))
        assert found == expected

    def test_all_classes_that_apply_are_listed_in_order_of_precedence(self):
        after = WIDER.rename(columns={"share": "part"}).drop(columns="surface")
        after = after.assign(traffic=after.traffic * 1000, width="wide")
        found = verdict(after)
        assert found.change_classes == ("rename", "type_change", "removal", "additive", "semantic")
        assert found.change_class == "rename"

    @pytest.mark.parametrize(
        ("after", "change_class"),
        [
            (WIDER[["OBJECTID", "block", "surface", "note"]], "reshape"),
            (BASE[["OBJECTID", "block", "surface"]], "removal"),
            (BASE[["block"]], "reshape"),
            (BASE.add_prefix("the_"), "rename"),
        ],
    )
    def test_reshape_is_most_columns_gone_and_not_renamed(self, after, change_class):
        assert verdict(after).change_class == change_class

    def test_headers_in_another_case_are_no_reshape_though_few_can_be_matched(self):
        flags = BASE[["block"]].assign(a="y", b="n", c=None)
        found = classify_change(snapshot(flags), snapshot(flags.rename(columns=str.upper)))
        assert found.change_classes == ("rename", "removal", "additive")

    def test_a_publishers_control_characters_stay_text(self):
        text = verdict(BASE.assign(**{"\x1b[2Jred\n": 1})).as_text()
        assert "\x1b" not in text and r"added '\x1b[2Jred\n'" in text


class TestSummary:
    def test_it_counts_the_diffs_that_each_gate_cleared(self):  # SC-006
        batch = [verdict(parser_version="p2")] * 2 + [verdict(is_truncated=True), verdict()]
        summary = summarize([*batch, verdict(BASE)])
        cleared = {gate: n for gate, n in summary.exonerated_by_gate.items() if n}
        assert cleared == {"G1_provenance": 2, "G3_pipeline": 1}
        assert summary.by_verdict == {"no_change": 1, "exonerated": 3, "unexplained": 1}
        assert (summary.evaluated, summary.actionable) == (5, 1)
        assert summary.not_evaluated_by_gate["G0_identity"] == 5

    def test_it_breaks_down_by_every_gate_zeros_too(self):  # FR-010
        summary = summarize([])
        zeros = dict.fromkeys(get_args(Gate), 0)
        assert summary.exonerated_by_gate == summary.not_evaluated_by_gate == zeros
        assert len(summary.actionable_by_class) == 7

    def test_excluded_columns_and_ambiguities_are_counted_apart_from_pairs(self):
        before = {"sexo": ["F", "M"] * 7, "provincia": PROVINCES * 2}
        after = {"sex": ["F", "M"] * 7, "origen": PROVINCES * 2, "destino": PROVINCES * 2}
        summary = summarize([classify_change(snapshot(before), snapshot(after))])
        assert (summary.columns_excluded_by_g5, summary.ambiguities_by_g6) == (2, 1)
        assert not any(summary.exonerated_by_gate.values())
