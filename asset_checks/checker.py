"""A description and a table in, every disagreement out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pyarrow as pa

from asset_checks.keys import is_comparable, key_hashes, key_violations
from asset_checks.references import Referenced, reference_violations
from asset_checks.rows import row_violations, survey
from asset_checks.rules import rules_for
from asset_checks.shape import shape_violations
from asset_checks.violations import CHECKS, Violation
from descriptions import GRAMMAR_VERSION, Description, allowance
from ridescore_core import DataError
from table_io import Table


def check_table(
    description: Description, table: Table, referenced: Referenced, grammar: int = GRAMMAR_VERSION
) -> list[Violation]:
    """Everything on which the two disagree, in the order of `CHECKS`.

    A package is held only to the rules of the `grammar` that it was published under.
    """
    return check_parts(description, {None: table}, referenced, grammar=grammar)


def check_parts(
    description: Description,
    parts: Mapping[str | None, Table],
    referenced: Referenced,
    whole: bool = True,
    grammar: int = GRAMMAR_VERSION,
) -> list[Violation]:
    """Partitions share their key and their tolerances. `rows` is judged if they are the `whole`."""
    found, rows = list[Violation](), 0
    for partition, table in parts.items():
        count, own = _check(description, table, referenced, grammar)
        rows += count
        found += [e.saying(f", in {partition}") for e in own] if len(parts) > 1 else own
    key = description.key
    if len(parts) > 1 and key and not any(each.check == "key" for each in found):
        with suppress(DataError):  # The parts' types or columns differ, as is already said.
            _, table = referenced(description.dataset)
            if all(is_comparable(table, name) for name in key):
                across = key_violations(key, table, [*map(key_hashes, table.batches(key))])
                found += [each.saying(" across partitions") for each in across]
    if whole:
        found += count_violations(description, rows)
    return sorted(_settled(found, rows), key=lambda each: CHECKS.index(each.check))


def count_violations(
    description: Description, rows: int, complete: bool = True
) -> Iterator[Violation]:
    if message := description.row_count_error(rows, complete):
        yield Violation("rows", None, 0, [], message)


def as_declared(table: Table) -> Table:
    """Each partly fitting column in its declared type, so that the values that fit are checked."""
    as_declared = table.as_declared
    return (
        replace(table, schema=as_declared.schema, parts=as_declared.parts) if as_declared else table
    )


def _check(
    description: Description, table: Table, referenced: Referenced, grammar: int
) -> tuple[int, list[Violation]]:
    found = list(shape_violations(description, table))
    table = as_declared(table)
    rules = rules_for(description, table, grammar)
    # Of a key that cannot be compared, the columns or types check says why.
    key = description.key if all(is_comparable(table, name) for name in description.key) else ()
    with ThreadPoolExecutor(pa.cpu_count()) as workers:
        references = workers.submit(list, reference_violations(description, table, referenced))
        surveys = list(workers.map(partial(survey, rules, key), table.parts))
        hashes = [each.hashes.pop() for each in surveys for _ in range(len(each.hashes))]
        keys = workers.submit(list, key_violations(key, table, hashes))
        found += row_violations(table, rules, description.key, surveys, workers)
        found += [*keys.result(), *references.result()]
    return sum(each.rows for each in surveys), found


def _settled(found: list[Violation], rows: int) -> Iterator[Violation]:
    """Each that has a tolerance, told whether its claim's offenders in all parts are within it."""
    offending = Counter[object]()
    for each in found:
        offending[each.check, each.column, each.fault] += each.rows
    for each in found:
        if not each.tolerance:
            yield each
            continue
        within = offending[each.check, each.column, each.fault] <= allowance(each.tolerance, rows)
        limit = (
            f"{each.tolerance} of {rows:,}" if isinstance(each.tolerance, str) else each.tolerance
        )
        said = f"; {'within' if within else 'more than'} the tolerance of {limit}"
        yield replace(each.saying(said), tolerated=within)
