"""A description and a table in, every disagreement out."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from asset_checks.disagreements import CHECKS, Disagreement
from asset_checks.keys import key_disagreements
from asset_checks.references import Referenced, reference_disagreements
from asset_checks.rows import row_disagreements
from asset_checks.shape import shape_disagreements
from asset_checks.values import as_declared
from descriptions.model import Description
from table_io.table import Table


def check_table(
    description: Description, table: Table, referenced: Referenced
) -> list[Disagreement]:
    """Everything on which the two disagree, in the order of `CHECKS`."""
    found = list(shape_disagreements(description, table))
    table = as_declared(table)
    with ThreadPoolExecutor(pa.cpu_count()) as workers:
        keys = workers.submit(list, key_disagreements(description.key, table))
        references = workers.submit(list, reference_disagreements(description, table, referenced))
        found += [
            *row_disagreements(description, table, workers),
            *keys.result(),
            *references.result(),
        ]
    return sorted(found, key=lambda each: CHECKS.index(each.check))
