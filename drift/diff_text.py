"""Describe a diff in words. Column names are quoted by `repr`, which escapes control characters."""

import re

from drift.changes import ChangeClass, Diff
from drift.profiles import value_formats

_FORMS = {
    value_formats.NUMBER: "plain numbers",
    value_formats.FORMATTED_NUMBER: "numbers with separators or symbols (like 1,200 or 12%)",
    value_formats.PADDED_DIGITS: "digits with leading zeros (like 007)",
    value_formats.BOOLEAN: "true or false",
}


def classed_lines(diff: Diff) -> list[tuple[ChangeClass, str]]:
    """Return one line for each change, with its class and in the order of the classes."""
    unmatched = dict.fromkeys(diff.unidentifiable, " (too few values to match as a rename)")
    lines: dict[ChangeClass, list[str]] = {
        "rename": [
            *(
                f"renamed {r.before!r} to {r.after!r} (similarity {r.similarity:.2f})"
                for r in diff.renamed_candidates
            ),
            *(
                f"ambiguous rename of {a.before!r}, to {' or '.join(map(repr, a.candidates))}"
                for a in diff.ambiguous_renames
            ),
            *(f"probably renamed {h.before!r} to {h.after!r}: {h.why}" for h in diff.rename_hints),
        ],
        "type_change": [
            f"retyped {t.column!r} from {_in_words(t.before)} to {_in_words(t.after)}"
            for t in diff.type_changed
        ],
        "removal": [f"removed {name!r}{unmatched.get(name, '')}" for name in diff.removed],
        "additive": [f"added {name!r}" for name in diff.added],
        "semantic": [f"changed {shift.column!r}: {shift.detail}" for shift in diff.value_shifts],
        "volume": [diff.volume.detail] if diff.volume else [],
    }
    return [(change_class, line) for change_class, some in lines.items() for line in some]


def diff_lines(diff: Diff) -> list[str]:
    return [line for _, line in classed_lines(diff)]


def value_free_lines(diff: Diff) -> list[str]:
    """Return one line for each change, with only column names, kinds of change and row counts."""
    volume = diff.volume
    return [
        *([f"{volume.before:,} rows became {volume.after:,}"] if volume else []),
        *(f"removed {name!r}" for name in diff.removed),
        *(f"renamed {each.before!r} to {each.after!r}" for each in diff.renamed_candidates),
        *(f"ambiguous rename of {each.before!r}" for each in diff.ambiguous_renames),
        *(f"retyped {each.column!r}" for each in diff.type_changed),
        *(f"changed {each.column!r} ({each.kind})" for each in diff.value_shifts),
        *(f"added {name!r}" for name in diff.added),
    ]


def _in_words(written: str) -> str:
    """Replace the stored names of value formats with plain words. A type's name is unchanged."""
    return " and ".join(
        f"dates like {_example_date(form)}"
        if value_formats.is_date(form)
        else _FORMS.get(form, form)
        for form in written.split(" and ")
    )


def _example_date(form: str) -> str:
    """Return the last day of 2025 in the format's layout."""
    layout = form.removeprefix(value_formats.DATE).removesuffix(value_formats.MONTH_FIRST)
    day_first = layout.endswith(value_formats.DAY_FIRST)
    layout = layout.removesuffix(value_formats.DAY_FIRST)
    if "Mon" in layout:
        parts = ["31", "25"]
    elif period := re.search("[qwh](?=NN)", layout):
        parts = [{"q": "4", "w": "52", "h": "2"}[period[0]]]
    else:
        parts = ["31", "12", "25"] if day_first else ["12", "31", "25"]
    for part in parts:
        layout = layout.replace("NN", part, 1)
    return layout.replace("YYYY", "2025").replace("Mon", "Dec").replace("hh:mm", "23:59")
