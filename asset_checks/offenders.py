"""The values that break a claim, as pandera finds them."""

import narwhals.stable.v1 as nw
import pandera.pyarrow as pandera
import pyarrow as pa
import pyarrow.compute as pc

from asset_checks.claims import Absent, Among, Between, Claim, Present


def offenders(claim: Claim, values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The indices that pandera rejects.

    The check is called by itself. Within a schema, pandera would also copy out every failure case,
    and a PANDERA_ variable in the environment could turn it off.
    """
    if isinstance(claim, Present | Absent):  # so that a value of any type will do
        values = pc.or_kleene(values.is_valid(), pa.scalar(None, pa.bool_()))
    frame = pa.table({"subject": values})
    accepted = _check(claim)(frame, "subject").check_output
    [rejected] = nw.from_native(frame).select(~accepted).to_native().columns
    return pc.indices_nonzero(rejected)


def _check(claim: Claim) -> pandera.Check:
    if isinstance(claim, Among):
        return pandera.Check.isin(claim.permitted)

    def holds(values: nw.Expr) -> nw.Expr:
        if isinstance(claim, Between):
            return values.is_between(claim.low, claim.high, closed="both")
        return values.is_null() if isinstance(claim, Absent) else ~values.is_null()

    return pandera.Check(holds, native=False)
