"""The values that break a claim, as pandera finds them."""

import narwhals.stable.v1 as nw
import pandera.pyarrow as pandera
import pyarrow as pa
import pyarrow.compute as pc
from pandera.config import ValidationDepth, config_context

from asset_checks.claims import Absent, Among, Between, Claim, Present


def offenders(claim: Claim, values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The indices that pandera rejects.

    One column at a time, and not lazily: otherwise pandera copies every column for each broken
    rule, and lists the failure cases in Python.
    """
    if isinstance(claim, Present | Absent):  # so that a value of any type will do
        values = pc.or_kleene(values.is_valid(), pa.scalar(None, pa.bool_()))
    frame = pa.table({"subject": values})
    schema = pandera.Column(checks=_check(claim), nullable=True, coerce=False, name="subject")
    try:
        # No PANDERA_ variable in the environment may turn the check off.
        with config_context(True, ValidationDepth.DATA_ONLY):
            schema.validate(frame)
    except pandera.errors.SchemaError as error:
        if not isinstance(error.check_output, nw.Expr):
            raise  # the check itself broke, which says nothing about the data
        [rejected] = nw.from_native(frame).select(~error.check_output).to_native().columns
        return pc.indices_nonzero(rejected)
    return pa.array([], pa.uint64())


def _check(claim: Claim) -> pandera.Check:
    if isinstance(claim, Among):
        return pandera.Check.isin(claim.permitted, n_failure_cases=1)

    def holds(values: nw.Expr) -> nw.Expr:
        if isinstance(claim, Between):
            return values.is_between(claim.low, claim.high, closed="both")
        return values.is_null() if isinstance(claim, Absent) else ~values.is_null()

    return pandera.Check(holds, native=False, n_failure_cases=1)
