"""The settings that settle how a file is read, where the file itself leaves that in doubt.

Docstrings here become the help that editors show through the JSON Schema of a description.
"""

import codecs
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ridescore_core import CannotRun

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_ORDERS = {"dayfirst": "day-first", "dmy": "day-first", "monthfirst": "month-first"}
_ORDERS |= {"mdy": "month-first"}
_DIRECTIVES = {"YYYY": "%Y", "YY": "%y", "MMM": "%b", "MM": "%m", "DD": "%d", "M": "%m", "D": "%d"}
MAX_HEADER_ROWS = 20
_UNCONFIRMED = "TODO"


def _encoding(name: str) -> str:
    if name == _UNCONFIRMED:
        return name
    try:
        "a".encode(codecs.lookup(name).name)
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is no encoding; give one such as utf-8 or cp1250") from None
    return name


def _delimiter(typed: str) -> str:
    delimiter = _DELIMITER_NAMES.get(typed.lower(), typed)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise ValueError(f"{typed!r} is no delimiter; give one character such as ';', or tab")
    return delimiter


def _dates(typed: str) -> str:
    if order := _ORDERS.get(re.sub("[-_ ]", "", typed.lower())):
        return order
    layout = typed
    if "%" not in typed:
        layout = re.sub("|".join(_DIRECTIVES), lambda part: _DIRECTIVES[part[0]], typed.upper())
    directives = re.findall("%(.?)", layout)
    is_known = set(directives) <= set("aAbBdfHIjmMpSyYz") and len({*directives}) == len(directives)
    if not (is_known and {"y", "Y"} & {*directives}):
        raise ValueError(f"{typed!r} is not day-first, month-first or a layout such as %d/%m/%y")
    return layout


def _marks(typed: object) -> object:
    marks = [typed] if isinstance(typed, str | int | float) else typed
    return [str(mark).strip() for mark in marks] if isinstance(marks, list | tuple) else marks


_Marks = Annotated[tuple[str, ...], BeforeValidator(_marks, json_schema_input_type=str | list[str])]


class Format(BaseModel):
    """How to read the file. Give only what is in doubt."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True
    )

    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """The text's encoding, such as utf-8, cp1250 or shift_jis. TODO leaves it to a guess."""
    delimiter: Annotated[str, AfterValidator(_delimiter)] | None = None
    """The character between fields, or tab."""
    quote: (
        Annotated[Literal["none", '"'], BeforeValidator(lambda typed: str(typed).lower())] | None
    ) = None
    """none reads every quotation mark as part of its value."""
    missing: _Marks | None = None
    """The marks that stand for a missing value in any column, such as ["-", ":"]."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other of the two groups thousands."""
    dates: Annotated[str, AfterValidator(_dates)] | None = None
    """day-first, month-first, or a layout such as %d/%m/%y."""
    sheet: str | None = None
    """The workbook's sheet."""
    layer: str | None = None
    """The GeoPackage's layer, the archive's member, or the JSON key that holds the records."""
    header_row: Annotated[int, Field(ge=0)] | None = None
    """The row on which the header starts, counted from 1 as a spreadsheet shows it."""
    header_rows: Annotated[int, Field(ge=0, le=MAX_HEADER_ROWS)] | None = None
    """How many rows the header takes; their names are joined. 0 where there is no header."""
    footer_rows: Annotated[int, Field(ge=0, le=1000)] | None = None
    """How many rows at the end are no records, blank ones aside. 0 says that all are."""

    @classmethod
    def from_options(cls, options: Iterable[str]) -> Self:
        """Parse the `KEY=VALUE` pairs of a command's `--format` options."""
        settings: dict[str, Any] = {}
        for option in options:
            key, has_value, value = option.partition("=")
            if not has_value or key not in cls.model_fields:
                keys = ", ".join(cls.model_fields)
                raise CannotRun(f"--format {option}: expected KEY=VALUE, with a key among {keys}")
            settings[key] = (
                [*settings.get(key, ()), *value.split(",")] if key == "missing" else value
            )
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            fault = error.errors()[0]
            why = fault["msg"].removeprefix("Value error, ")
            raise CannotRun(f"--format {fault['loc'][0]}: {why}") from None

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that are given, as plain data that `Format.model_validate` accepts."""
        return self.model_dump(mode="json", exclude_none=True)

    @property
    def stated_encoding(self) -> str | None:
        """The encoding, unless it is still to be confirmed."""
        return None if self.encoding == _UNCONFIRMED else self.encoding

    def with_settings(self, **settings: str | int | None) -> Self:
        """Return a copy with these settings replaced."""
        return self.model_validate(self.settings | settings)


DEFAULT_FORMAT = Format()
"""The format with no settings, which leaves everything to be detected."""
