"""Check a table, or the partitions of one, against its description."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pyarrow as pa

from asset_checks.keys import Referenced, duplicate_violations, is_comparable, reference_violations
from asset_checks.row_checks import row_checks
from asset_checks.rows import row_violations, summarize
from asset_checks.shape import shape_violations
from asset_checks.violations import Violation
from descriptions import (
    CHECKS,
    GRAMMAR_VERSION,
    Description,
    ForeignKey,
    RowCount,
    Rule,
    Unique,
    allowance,
    rules_of,
)
from ridescore_core import DataError
from table_io import Table


def check_table(
    description: Description, table: Table, referenced: Referenced, grammar: int = GRAMMAR_VERSION
) -> list[Violation]:
    """Return every violation, in the order of `CHECKS`.

    A package is checked only against the rules of the `grammar` that it was published under.
    """
    return check_parts(description, {None: table}, referenced, grammar=grammar)


def check_parts(
    description: Description,
    parts: Mapping[str | None, Table],
    referenced: Referenced,
    whole: bool = True,
    grammar: int = GRAMMAR_VERSION,
) -> list[Violation]:
    """Check partitions, which share their key and their tolerances.

    The number of rows is checked only if they are the `whole` dataset.
    """
    rules, found, rows = rules_of(description, grammar), list[Violation](), 0
    for partition, table in parts.items():
        count, own = _check(description, rules, table, referenced)
        rows += count
        found += [e.with_suffix(f", in {partition}") for e in own] if len(parts) > 1 else own
    failed = {each.check for each in found}
    for rule in rules if len(parts) > 1 else ():
        if rule.constraint == Unique() and rule.check not in failed:
            with suppress(DataError):  # The parts' types or columns differ, as is already reported.
                _, table = referenced(description.dataset)
                if is_comparable(table, rule.columns):
                    across = duplicate_violations(rule, table)
                    found += [each.with_suffix(" across partitions") for each in across]
    if whole:
        found += count_violations(description, rows)
    return sorted(_apply_tolerances(found, rows), key=lambda each: [*CHECKS].index(each.check))


def count_violations(
    description: Description, rows: int, complete: bool = True
) -> Iterator[Violation]:
    """Yield the violation of `rows`, if any. Data that is not `complete` can only have too many."""
    for rule in rules_of(description):
        if isinstance(rule.constraint, RowCount) and (
            message := rule.constraint.error(description.dataset, rows, complete)
        ):
            yield Violation(rule.check, None, 0, [], message)


def as_declared(table: Table) -> Table:
    """Cast each partly fitting column to its declared type, so that what fits is checked."""
    cast = table.as_declared
    return replace(table, schema=cast.schema, parts=cast.parts) if cast else table


def _check(
    description: Description, rules: Sequence[Rule], table: Table, referenced: Referenced
) -> tuple[int, list[Violation]]:
    """Return one table's number of rows and its violations, with no tolerance applied."""
    found = list(shape_violations(description, table))
    table, key = as_declared(table), description.key
    checks = list(row_checks(description, rules, table))
    # Where columns cannot be compared, the columns or types check says why.
    unique = [r for r in rules if r.constraint == Unique() and is_comparable(table, r.columns)]
    references = (
        violation
        for rule in rules
        if isinstance(rule.constraint, ForeignKey)
        for violation in reference_violations(rule, rule.constraint.dataset, table, key, referenced)
    )
    with ThreadPoolExecutor(pa.cpu_count()) as workers:
        pending = [workers.submit(list, references)]
        summarize_part = partial(summarize, checks, [rule.columns for rule in unique])
        summaries = list(workers.map(summarize_part, table.parts))
        for rule in unique:  # The hashes are moved, so that the search can free them.
            hashes = [batch for summary in summaries for batch in summary.hashes.pop(0)]
            pending.append(workers.submit(list, duplicate_violations(rule, table, hashes)))
        found += row_violations(table, checks, key, summaries, workers)
        found += [violation for future in pending for violation in future.result()]
    return sum(summary.rows for summary in summaries), found


def _apply_tolerances(found: list[Violation], rows: int) -> Iterator[Violation]:
    """Mark a violation as tolerated if its rule's offenders in all parts are few enough."""
    offending = Counter[object]()
    for each in found:
        offending[each.check, each.column, each.offence] += each.rows
    for each in found:
        if limit := each.tolerance:
            within = offending[each.check, each.column, each.offence] <= allowance(limit, rows)
            of_rows = f" of {rows:,}" if isinstance(limit, str) else ""
            suffix = f"; {'within' if within else 'more than'} the tolerance of {limit}{of_rows}"
            each = replace(each.with_suffix(suffix), tolerated=within)
        yield each
