"""A description and a table in, every finding out."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from asset_checks.disagreements import CHECKS, Disagreement
from asset_checks.keys import key_findings
from asset_checks.references import Referenced, reference_findings
from asset_checks.rows import row_findings
from asset_checks.shape import shape_findings
from asset_checks.values import as_declared
from descriptions.model import Description
from table_io.table import Table


def check_table(
    description: Description, table: Table, referenced: Referenced
) -> list[Disagreement]:
    """Everything on which the two disagree, in the order of `CHECKS`."""
    findings = list(shape_findings(description, table))
    table = as_declared(table)
    with ThreadPoolExecutor(pa.cpu_count()) as workers:
        keys = workers.submit(list, key_findings(description.key, table))
        references = workers.submit(list, reference_findings(description, table, referenced))
        findings += [
            *row_findings(description, table, workers),
            *keys.result(),
            *references.result(),
        ]
    return sorted(findings, key=lambda finding: CHECKS.index(finding.check))
