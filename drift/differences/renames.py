"""Match removed columns with added ones under gates G5 and G6, and hint at the likely rest."""

from collections import defaultdict
from collections.abc import Mapping

from descriptions import Match, best_matches, name_words
from drift.changes import Ambiguity, Diff, Rename, RenameHint
from drift.differences.column_pair import FEWEST_VALUES
from drift.differences.signals import Signals, log_odds, reasons, similarity
from drift.profiles.value_formats import is_date, is_numeric
from drift.snapshot import ColumnProfile, SchemaSnapshot

MAX_IDENTIFIABLE_NULL_FRAC = 0.95
RENAME_THRESHOLD = 0.6
"""The similarity that makes a likely match a rename. Under the same name, half of it does."""
BEYOND_DOUBT = 0.85
"""Values this similar make a rename, whatever the name and the position."""
CLEAR_LEAD = 0.1
LEAD_OF_A_COPY = 0.03
"""The similarity by which a match must lead its rivals: less, the nearer it is to perfect."""
HINT_LEAD = 0.25
"""The log odds by which a hint must lead its rivals."""
SAME_LABELS = 0.8
"""The share of their labels that two columns of one vocabulary have in common."""


def is_identifiable(column: ColumnProfile, rows: int) -> bool:
    """Whether a column has enough values to be matched at all, which is gate G5."""
    sparse = rows - column.filled > MAX_IDENTIFIABLE_NULL_FRAC * rows
    return column.distinct >= FEWEST_VALUES and not sparse


def match_renames(
    signals: Mapping[Match, Signals], before: SchemaSnapshot, after: SchemaSnapshot
) -> Diff:
    """Return a diff of the renames, ambiguities and hints. By G6, a rename leads its rivals."""
    olds, news = before.by_name, after.by_name
    scores: dict[Match, float] = {}
    same_labels: defaultdict[str, list[str]] = defaultdict(list)
    for (old, new), evidence in signals.items():
        if is_identifiable(olds[old], before.rows) and is_identifiable(news[new], after.rows):
            if _is_candidate(evidence):
                scores[old, new] = similarity(evidence)
            if _have_same_labels(olds[old], news[new]):
                same_labels[old].append(new)
    for old, others in same_labels.items():
        # `city` became `home_city` and `work_city`, whichever of them took over its rows.
        successors = [new for new in others if {*name_words(old)} < {*name_words(new)}]
        if len(successors) > 1:
            scores |= {(old, new): 1.0 for new in successors}

    renamed = best_matches(scores, lambda top: min(CLEAR_LEAD, LEAD_OF_A_COPY + 2 * (1 - top)))
    settled = {name for match in renamed for name in match}
    candidates: defaultdict[str, list[str]] = defaultdict(list)
    for old, new in filter(settled.isdisjoint, scores):
        candidates[old].append(new)
    for old, others in same_labels.items():
        if old not in settled and len(free := [new for new in others if new not in settled]) > 1:
            candidates.setdefault(old, free)
    odds = {match: log_odds(signals[match]) for match in filter(settled.isdisjoint, signals)}
    hinted = best_matches({m: each for m, each in odds.items() if each > 0}, lambda _: HINT_LEAD)
    return Diff(
        renamed_candidates=tuple(Rename(*match, round(scores[match], 3)) for match in renamed),
        ambiguous_renames=tuple(Ambiguity(old, tuple(each)) for old, each in candidates.items()),
        rename_hints=tuple(RenameHint(*match, reasons(signals[match])) for match in hinted),
    )


def _is_candidate(signals: Signals) -> bool:
    needed = RENAME_THRESHOLD / (1 + signals["same_name"])
    return similarity(signals) >= (needed if log_odds(signals) > 0 else BEYOND_DOUBT)


def _have_same_labels(old: ColumnProfile, new: ColumnProfile) -> bool:
    mine, theirs = old.value_counts.keys(), new.value_counts.keys()
    are_labels = not is_numeric(old.form) and not is_date(old.form)
    return are_labels and len(mine & theirs) >= SAME_LABELS * len(mine | theirs)
