"""What is known of a resource without profiling it. Stored as JSON: a new field needs a default."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import msgspec

Reader = Literal["file", "table", "source", "dataset"]


class Validators(msgspec.Struct, frozen=True, array_like=True):
    """With these, a server can be asked whether a download is still the same."""

    etag: str = ""
    modified: str = ""
    terms: str = ""
    """The hash of all on our side that has to be the same as well: its address and settings."""


NO_VALIDATORS = Validators()


@dataclass(frozen=True, kw_only=True)
class Particulars:
    """What a resource's entry, server, catalogue or maker says of it."""

    key: tuple[str, ...] = ()
    location: str = ""
    """The hash of what its entry points at."""
    published: datetime | None = None
    built_from: str | None = None
    """For a dataset, the folder of raw files behind it."""
    made_by: tuple[str | None, str | None] = (None, None)
    """For a dataset, the parser and normalization versions of the code that made it."""
    series: bool = False
    """Whether it is one part of a series, or one partition of an asset."""
    address: str = ""
    """The hash of the URL that it came from."""
    title: str = ""
    file_name: str = ""
    """These two are a catalogue's words."""
    validators: Validators = NO_VALIDATORS
    is_sibling: bool = False
    """Its id in a catalogue now points at what was another file of the same dataset."""


@dataclass(frozen=True)
class Evidence(Particulars):
    content: str
    """The SHA-256 of its bytes."""
    reader: Reader
    parser_version: str
    format: dict[str, str | int] = field(default_factory=dict)
    """The `format` settings that it is read with."""

    @property
    def profiled(self) -> tuple[object, ...]:
        """All that its snapshot depends on."""
        # Every partition is given its asset's latest code version, whichever one made it.
        made_by = None if self.series else self.made_by
        return self.content, self.reader, self.parser_version, self.key, self.format, made_by
