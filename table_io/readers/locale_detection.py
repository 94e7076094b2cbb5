"""How one file writes its numbers and dates. A column is read as far as it takes to tell."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property

import pyarrow as pa
import pyarrow.compute as pc

from table_io.arrow_types import column_type
from table_io.readers import datetimes, numbers
from table_io.readers.cells import MISSING, Cells
from table_io.readers.numbers import Mark
from table_io.readers.request import Request, settings
from table_io.types import NUMERIC_TYPES

_TELLING_ROWS = 2_000


class Spelling:
    def __init__(self, cells: Cells, request: Request) -> None:
        self.cells, self.request = cells, request
        self.mark, self.layout = cache(self._mark), cache(self._layout)

    def marks(self, name: str, kind: pa.DataType) -> dict[str, str] | None:
        """For drift, the share of a column's first numbers that are grouped in thousands."""
        if not (
            self.request.watching and self.cells.text_only and column_type(kind) in NUMERIC_TYPES
        ):
            return None
        text = present(next(self.cells.column(name))[:_TELLING_ROWS])
        has_commas = numbers.has_marks(text) and self.mark(name) == ","
        found = pc.match_substring_regex(text, "[. ]" if has_commas else "[, '\u2019]")
        return {"formatted": f"{pc.mean(found).as_py():.2f}"} if found.true_count else None

    def _mark(self, name: str) -> Mark:
        """The decimal mark that the column shows, or else its file."""
        if self.cells.schema.field(name).type != pa.string():
            return "."
        if self.request.format.decimal:
            return self.request.format.decimal
        doubtful, sample = None, None
        for text in self._texts(name):
            if mark := numbers.decimal_mark([text[:_TELLING_ROWS]]) or numbers.decimal_mark([text]):
                return self._said(mark)
            if not doubtful and numbers.are_mostly_numbers(text):
                doubtful, sample = numbers.first_ambiguous(text), text
            if doubtful and (mark := self._usual_mark(doubtful, sample)):
                return self._said(mark)
        if not doubtful:
            return "."
        if mark := self._mark_further_down:
            return self._said(mark)
        self.request.doubt(
            f"{doubtful!r} in column {name!r} may hold a decimal mark or a thousands separator; "
            f"give the decimal mark, as {settings(decimal='.')} or {settings(decimal=',')}"
        )
        return "," if ("," in doubtful) != numbers.look_grouped(sample) else "."

    def _usual_mark(self, doubtful: str, sample: pa.Array) -> Mark | None:
        """The one that the other columns show and the delimiter suggests, unless they disagree."""
        # Semicolons go with either mark, and so does a comma in a number among tabs.
        delimiter = self.cells.delimiter
        if delimiter == "," or (delimiter != ";" and "." in doubtful):
            is_grouped = "." in doubtful and not self._shown_mark and numbers.look_grouped(sample)
            return None if self._shown_mark == "," or is_grouped else "."
        return self._shown_mark

    @cached_property
    def _shown_mark(self) -> Mark | None:
        return self._mark_in(next(self.cells.batches())[:_TELLING_ROWS])

    @cached_property
    def _mark_further_down(self) -> Mark | None:
        if self._shown_mark or self.cells.delimiter == ",":
            return None
        return next(filter(None, map(self._mark_in, self.cells.batches())), None)

    def _mark_in(self, batch: pa.RecordBatch) -> Mark | None:
        return numbers.decimal_mark(
            present(batch[field.name])
            for field in batch.schema
            if field.type == pa.string() and self.request.declared.get(field.name) != "string"
        )

    def _said(self, mark: Mark) -> Mark:
        if mark == ",":
            self.request.assume("the decimal mark is a comma, and a point groups thousands")
        return mark

    def _layout(self, name: str) -> str | None:
        """The one in which most of the column's dates are written; None for ISO 8601 alone."""
        setting, is_declared = self.request.format.dates, name in self.request.declared
        layouts = datetimes.layouts_for(setting)
        if len(layouts) == 1:
            return layouts[0]
        if self.request.watching and not setting:
            return None  # As text, a change in how the dates are written shows.
        counts, doubtful = Counter[str](), None
        for text in self._texts(name):
            days = datetimes.days_in(text)
            if not setting and any(datetimes.moment(day, None) for day in days):
                return None
            counts.update({x: sum(bool(datetimes.moment(day, x)) for day in days) for x in layouts})
            (best, most), (rival, fewer) = counts.most_common(2)
            if most > fewer:
                return best
            differing = (
                day for day in days if datetimes.moment(day, best) != datetimes.moment(day, rival)
            )
            doubtful = doubtful or next(differing, None)
        if not doubtful:
            return max(counts, key=counts.__getitem__, default=None)
        sentence = (
            f"{doubtful!r} in column {name!r} may have its day or its month first; say which with "
            f"{settings(dates='day-first')} or {settings(dates='month-first')}"
        )
        if is_declared:
            self.request.doubt(sentence)
        self.request.assume(f"a column is text, since {sentence}")
        return None

    def _texts(self, name: str) -> Iterator[pa.Array]:
        return (present(text) for text in self.cells.column(name) if text.type == pa.string())


def present(text: pa.Array) -> pa.Array:
    """With null for each word that stands for a missing value."""
    is_missing = pc.is_in(text, pa.array(MISSING))
    return pc.if_else(is_missing, None, text) if is_missing.true_count else text
