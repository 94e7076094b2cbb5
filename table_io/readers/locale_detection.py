"""Detect a file's decimal mark and date order, reading each column only as far as needed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

import pyarrow as pa
import pyarrow.compute as pc

from table_io.arrow_types import column_type
from table_io.readers import datetimes, numbers
from table_io.readers.cells import MISSING, Cells
from table_io.readers.context import ReadContext, settings
from table_io.readers.numbers import Mark
from table_io.types import NUMERIC_TYPES

_SAMPLE_ROWS = 2_000


class Locale:
    """Finds each column's decimal mark and layout of dates when they are first needed."""

    def __init__(self, cells: Cells, context: ReadContext) -> None:
        self.cells, self.context = cells, context
        self._decimal_mark, self.date_layout = cache(self._mark), cache(self._layout)

    def mark_for(self, name: str, text: pa.Array) -> Mark:
        """Return the column's decimal mark, which is sought only if these values have a mark."""
        return self._decimal_mark(name) if numbers.has_marks(text) else "."

    def grouping_metadata(self, name: str, kind: pa.DataType) -> dict[str, str] | None:
        """Return, as field metadata for drift, the share of numbers with thousands separators."""
        is_number = self.cells.text_only and column_type(kind) in NUMERIC_TYPES
        is_from_text = is_number and self.cells.schema.field(name).type == pa.string()
        if not (self.context.watching and is_from_text):
            return None
        text = missing_as_null(next(self.cells.column(name))[:_SAMPLE_ROWS])
        has_commas = self.mark_for(name, text) == ","
        found = pc.match_substring_regex(text, "[. ]" if has_commas else "[, '\u2019]")
        return {"formatted": f"{pc.mean(found).as_py():.2f}"} if found.true_count else None

    def _mark(self, name: str) -> Mark:
        """Return the decimal mark that the column shows, or else the one that its file shows."""
        if self.context.format.decimal and self.cells.schema.field(name).type == pa.string():
            return self.context.format.decimal
        for text in self._texts(name) if len(self.cells.delimiter) > 1 else ():
            if ambiguous := numbers.first_ambiguous(text):  # One part cannot settle another's mark.
                return self._ask_for_mark(name, ambiguous, text)
        ambiguous, sample = None, None
        for text in self._texts(name):
            if mark := self._mark_of([text[:_SAMPLE_ROWS]]) or self._mark_of([text]):
                return self._with_note(mark)
            if not ambiguous and numbers.are_mostly_numbers(text):
                ambiguous, sample = numbers.first_ambiguous(text), text
            if ambiguous and (mark := self._usual_mark(name, ambiguous, sample)):
                return self._with_note(mark)
        if not ambiguous:
            return "."
        if mark := self._mark_further_down:
            return self._with_note(mark)
        are_numbers = map(numbers.are_numbers, self._texts(name))
        if name not in self.context.declared and not all(are_numbers):
            return "."  # It is text with either mark.
        return self._ask_for_mark(name, ambiguous, sample)

    def _ask_for_mark(self, name: str, ambiguous: str, sample: pa.Array) -> Mark:
        """Raise a doubt about a number, or return the likelier mark if the file is watched."""
        self.context.doubt(
            f"{self.context.quoted(ambiguous, name)} in column {name!r} may hold a decimal mark or "
            f"a thousands separator; give the decimal mark, as {settings(decimal='.')} or "
            f"{settings(decimal=',')}"
        )
        return "," if ("," in ambiguous) != numbers.look_grouped(sample) else "."

    def holds_lists(self, text: pa.Array) -> bool:
        """Whether a few commas among whole numbers separate the items of lists, as in `2,2`."""
        return (
            _has_few_commas(text) and bool(self._list_columns) and self._mark_in_first_rows != ","
        )

    @cached_property
    def _list_columns(self) -> set[str]:
        if self.cells.delimiter != "," or self.context.format.decimal or self.context.watching:
            return set()
        batch = next(self.cells.batches())
        texts = {f.name: batch[f.name] for f in batch.schema if f.type == pa.string()}
        return {
            name
            for name, text in texts.items()
            if self.context.declared.get(name, "string") == "string"
            and _has_few_commas(text)
            and pc.match_substring_regex(text, r"^\d+,\d\d?(,|$)").true_count
        }

    def _usual_mark(self, name: str, ambiguous: str, sample: pa.Array) -> Mark | None:
        """Return the mark that the other columns and the delimiter suggest, if they agree."""
        # Semicolons go with either mark, and so does a comma in a number among tabs.
        delimiter = self.cells.delimiter
        if delimiter == "," or (delimiter != ";" and "." in ambiguous):
            if "." in ambiguous and not self._mark_in_first_rows:
                is_whole = "int" in self.context.declared.get(name, "") and ".000" in ambiguous
                return None if is_whole or numbers.look_grouped(sample) else "."
            return None if self._mark_in_first_rows == "," else "."
        return self._mark_in_first_rows

    @cached_property
    def _mark_in_first_rows(self) -> Mark | None:
        return self._mark_in(next(self.cells.batches())[:_SAMPLE_ROWS])

    @cached_property
    def _mark_further_down(self) -> Mark | None:
        if self._mark_in_first_rows or self.cells.delimiter == ",":
            return None
        return next(filter(None, map(self._mark_in, self.cells.batches())), None)

    def _mark_in(self, batch: pa.RecordBatch) -> Mark | None:
        return self._mark_of(
            missing_as_null(batch[field.name])
            for field in batch.schema
            if field.type == pa.string()
            and self.context.declared.get(field.name) != "string"
            and field.name not in self._list_columns
        )

    def _mark_of(self, columns: Iterable[pa.Array]) -> Mark | None:
        return numbers.decimal_mark(columns, expects_point=";" not in self.cells.delimiter)

    def _with_note(self, mark: Mark) -> Mark:
        if mark == ",":
            self.context.assume("the decimal mark is a comma, and a point groups thousands")
        return mark

    def _layout(self, name: str) -> str | None:
        """Return the layout of most of the column's dates, or None to read ISO 8601 only."""
        setting, is_declared = self.context.format.dates, name in self.context.declared
        layouts = datetimes.layouts_for(setting)
        if len(layouts) == 1:
            return layouts[0]
        if self.context.watching and not setting:
            return None  # As text, a change in how the dates are written shows.
        counts, ambiguous = Counter[str](), None
        for text in self._texts(name):
            days = datetimes.days_in(text)
            if not setting and any(datetimes.parse_datetime(day, None) for day in days):
                return None
            read = {x: [datetimes.parse_datetime(day, x) for day in days] for x in layouts}
            counts.update({x: sum(map(bool, dates)) for x, dates in read.items()})
            (best, most), (rival, fewer) = counts.most_common(2)
            if most > fewer:
                return best
            readings = zip(days, read[best], read[rival], strict=True)
            ambiguous = ambiguous or next((day for day, a, b in readings if a != b), None)
        if not ambiguous:
            return max(counts, key=counts.__getitem__, default=None)
        sentence = (
            f"{self.context.quoted(ambiguous, name)} in column {name!r} may have its day or its "
            "month first; say which with "
            f"{settings(dates='day-first')} or {settings(dates='month-first')}"
        )
        if is_declared:
            self.context.doubt(sentence)
        self.context.assume(f"a column is text, since {sentence}")
        return None

    def _texts(self, name: str) -> Iterator[pa.Array]:
        is_text = self.cells.schema.field(name).type == pa.string()
        return map(missing_as_null, self.cells.column(name) if is_text else ())


def _has_few_commas(text: pa.Array) -> bool:
    commas = pc.match_substring(text, ",")
    is_rare = 0 < 3 * commas.true_count <= commas.false_count
    return is_rare and not pc.match_substring(text, ".").true_count


def missing_as_null(values: pa.Array, marks: Sequence[str] = MISSING) -> pa.Array:
    """Replace each mark that stands for a missing value, such as `NA`, with null."""
    is_missing = pc.is_in(values.cast(pa.string()), pa.array(marks, pa.string()))
    return pc.if_else(is_missing, None, values) if is_missing.true_count else values
