"""A diff in words. Publishers' names are quoted by `repr`, which escapes control characters."""

from drift.changes import Diff

_CHANGES_IN_A_REASON = 5


def diff_lines(diff: Diff) -> list[str]:
    """One line for each change, in the order of the classes."""
    unmatched = dict.fromkeys(diff.unidentifiable, " (too few values to match as a rename)")
    return [
        *(
            f"renamed {r.before!r} to {r.after!r} (similarity {r.similarity:.2f})"
            for r in diff.renamed_candidates
        ),
        *(
            f"ambiguous rename of {a.before!r}, to {' or '.join(map(repr, a.candidates))}"
            for a in diff.ambiguous_renames
        ),
        *(f"retyped {t.column!r} from {t.before} to {t.after}" for t in diff.type_changed),
        *(f"removed {name!r}{unmatched.get(name, '')}" for name in diff.removed),
        *(f"added {name!r}" for name in diff.added),
        *(f"shifted {shift.column!r}: {shift.detail}" for shift in diff.value_shifts),
    ]


def diff_in_brief(diff: Diff) -> str:
    lines = diff_lines(diff)
    more = len(lines) - _CHANGES_IN_A_REASON
    return "; ".join(lines[:_CHANGES_IN_A_REASON]) + (f"; and {more} more" if more > 0 else "")
