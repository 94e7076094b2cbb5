"""pandera's judgement of what the queries bring back."""

from collections.abc import Sequence

import pyarrow as pa


def preload_pandera() -> None:
    """Import the parts of pandera that it would otherwise load during the first check."""
    failures([0])


def failures(offenders: Sequence[int]) -> list[bool]:
    """Return for each rule whether pandera rejects its number of offenders.

    The check is called by itself. Within a schema, a PANDERA_ variable could turn it off.
    """
    # Only now, so that a table can be read while these load.
    import narwhals.stable.v1 as nw
    from pandera.pyarrow import Check

    summary = pa.table({"offenders": pa.array(offenders, pa.int64())})
    accepted = Check.equal_to(0)(summary, "offenders").check_output
    return list(nw.from_native(summary).select(~accepted).to_native()[0].to_pylist())
