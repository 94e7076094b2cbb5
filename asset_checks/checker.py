"""Check a table, or the partitions of one, against its description."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime

from asset_checks.conditions import is_comparable
from asset_checks.evaluation import evaluate
from asset_checks.keys import Referenced, duplicates_across, narrowed
from asset_checks.shape import shape_violations
from asset_checks.violations import Violation, private_columns
from descriptions import (
    GRAMMAR_VERSION,
    Description,
    Expression,
    RowCount,
    Rule,
    Unique,
    allowance,
    checks_of,
    rules_of,
)
from ridescore_core import DataError
from table_io import Table, concatenated

Parts = Mapping[str | None, Table]


def check_table(
    description: Description,
    table: Table,
    referenced: Referenced,
    grammar: int = GRAMMAR_VERSION,
    today: date | None = None,
) -> list[Violation]:
    """Return every violation, in the order of `checks_of`.

    A package is checked only against the rules of the `grammar` that it was published under.
    `today` is the `current_date` of SQL rules, which is by default the date in UTC.
    """
    return check_parts(description, {None: table}, referenced, grammar=grammar, today=today)


def check_parts(
    description: Description,
    parts: Parts,
    referenced: Referenced,
    whole: bool = True,
    grammar: int = GRAMMAR_VERSION,
    today: date | None = None,
    all_parts: Callable[[], Parts] | None = None,
) -> list[Violation]:
    """Check partitions, which share their key and their tolerances.

    The number of rows is checked only if they are the `whole` dataset. If they are not, `all_parts`
    opens every partition: for SQL rules with an aggregate, and for keys across several partitions.
    """
    today = today or datetime.now(UTC).date()
    found, rows, is_alone = list[Violation](), 0, whole and len(parts) == 1
    for partition, table in parts.items():
        own = description.narrowed_to(table.schema.names)
        rules = [rule for rule in rules_of(own, grammar) if is_alone or not _is_aggregate(rule)]
        count, violations = evaluate(own, rules, as_declared(table), referenced, today)
        rows += count
        for each in (*shape_violations(own, table), *violations):
            each = each.with_suffix(f", in {partition}") if len(parts) > 1 else each
            found.append(replace(each, partition=partition))

    def everything() -> Parts:
        return {name: as_declared(t) for name, t in (all_parts() if all_parts else parts).items()}

    rules = rules_of(description, grammar)
    for rule in (each for each in rules if each.constraint == Unique() and len(parts) > 1):
        # A tolerance is for the repeats within partitions and across them together.
        if rule.tolerance or all(each.rule != rule for each in found):
            tables = {p: t for p, t in everything().items() if is_comparable(t, rule.columns)}
            with suppress(DataError):  # The parts' types differ, as is already reported.
                if across := tables and list(duplicates_across(rule, tables)):
                    found = [each for each in found if each.rule != rule] + across
    if not is_alone and any(map(_is_aggregate, rules)):
        found += _aggregate_violations(description, everything(), referenced, today)
    if whole:
        found += count_violations(description, rows)
    order, private = [*checks_of(description)], private_columns(description)
    found = [each.without_values_of(private) for each in _apply_tolerances(found, rows)]
    return sorted(found, key=lambda each: order.index(each.check))


def _is_aggregate(rule: Rule) -> bool:
    return isinstance(rule.constraint, Expression) and rule.constraint.aggregated


def _aggregate_violations(
    description: Description, parts: Parts, referenced: Referenced, today: date
) -> list[Violation]:
    """Judge the SQL rules with an aggregate on all partitions, reading only their columns."""
    rules = list(filter(_is_aggregate, rules_of(description)))
    columns = tuple(dict.fromkeys(name for rule in rules for name in rule.columns))
    try:
        table = concatenated([narrowed(each, columns) for each in parts.values()])
    except DataError as error:
        return [Violation.not_checked(rule, error.message) for rule in rules]
    description = description.narrowed_to(table.schema.names)
    rules = list(filter(_is_aggregate, rules_of(description)))
    return evaluate(description, rules, replace(table, cast_failures={}), referenced, today)[1]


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


def _apply_tolerances(found: list[Violation], rows: int) -> Iterator[Violation]:
    """Mark a violation as tolerated if its rule's offenders in all parts are few enough."""
    offending = Counter[object]()
    for each in found:
        offending[each.check, each.column, each.rule and each.rule.offence] += each.rows
    for each in found:
        if each.rule and (limit := each.tolerance):
            total = rows if each.groups is None else each.groups
            within = offending[each.check, each.column, each.rule.offence] <= allowance(
                limit, total
            )
            of_total = f" of {total:,}" if isinstance(limit, str) else ""
            suffix = f"; {'within' if within else 'more than'} the tolerance of {limit}{of_total}"
            each = replace(each.with_suffix(suffix), tolerated=within)
        yield each
