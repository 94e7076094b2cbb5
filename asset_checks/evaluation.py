"""Evaluate a description's rules on one table, and turn the counts into violations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from threading import Lock

import pyarrow as pa

from asset_checks.conditions import (
    Condition,
    column_conditions,
    expression_condition,
    is_comparable,
)
from asset_checks.keys import (
    Referenced,
    duplicate_violations,
    reference_condition,
    repeat_condition,
)
from asset_checks.queries import Count, Queries
from asset_checks.verdicts import failures
from asset_checks.violations import Example, Violation, private_columns
from descriptions import Description, Expression, ForeignKey, NotNull, Rule, Unique
from ridescore_core import UserError, counted
from table_io import DatabaseTable, Hashes, Table, key_hashes, spooled

_ROWS = Condition(Rule("rows", (), NotNull()), "FALSE", (), ())
"""No row breaks this. It is in the first scan, so that there is one to count the rows."""


def evaluate(
    description: Description,
    rules: Sequence[Rule],
    table: Table,
    referenced: Referenced,
    today: date,
) -> tuple[int, list[Violation]]:
    """Return the table's number of rows and its violations, with no tolerance applied."""
    own = [_ROWS, *column_conditions(description, rules, table)]
    others, found = list[Condition](), list[Violation]()
    for number, rule in enumerate(rules):
        try:
            if isinstance(rule.constraint, ForeignKey):
                others.append(reference_condition(rule, table, referenced, number))
            elif isinstance(rule.constraint, Expression):
                others.append(expression_condition(rule, description, table, today))
        except UserError as error:
            found.append(Violation.not_checked(rule, error.message))
    # Where columns cannot be compared, the columns or types check says why.
    unique = [r for r in rules if r.constraint == Unique() and is_comparable(table, r.columns)]
    key = [name for name in description.key if is_comparable(table, [name])]
    with ThreadPoolExecutor(pa.cpu_count()) as workers:
        if isinstance(table, DatabaseTable):
            repeats = [workers.submit(list, duplicate_violations(rule, table)) for rule in unique]
            counts = Queries(table).count([*own, *others])
        else:
            counts, hashes = _read_once(table, own, unique, workers)
            repeats = [
                workers.submit(list, duplicate_violations(rule, table, each))
                for rule, each in zip(unique, hashes, strict=True)
            ]
            counts += Queries(table, counts[0].judged).count(others)
        rows = next(count.judged for count in counts if count.condition is _ROWS)
        rejected = failures([count.offenders for count in counts])
        broken = [count for count, fails in zip(counts, rejected, strict=True) if fails]
        if len(broken) > 1 and not table.exact_types:  # Each query would parse the text again.
            read = [name for c in broken for each in c.condition.inputs for name in each.reads]
            table = _copied(table, [*read, *key, *(n for rule in unique for n in rule.columns)])
        queries = Queries(table, rows)
        examples = workers.map(lambda count: queries.examples(count, key), broken)
        offended = [
            (violation, repeat_condition(unique[number], table, number))
            for number, future in enumerate(repeats)
            for violation in future.result()
        ]
        offended += [(_violation(c, e), c.condition) for c, e in zip(broken, examples, strict=True)]
    private = private_columns(description)
    for count in (each for each in counts if each.error):
        rule, cause = count.condition.rule, count.error
        if private.intersection(rule.columns):  # After its kind, an error may quote a value.
            cause = cause.partition(":")[0]
        found.append(Violation.not_checked(rule, cause))
    return rows, [*_with_overlaps(queries, offended), *found]


def _copied(table: Table, columns: Sequence[str]) -> Table:
    """Return the table with these columns in temporary files, and no other to be read."""
    names = list(dict.fromkeys([*table.schema.names[:1], *columns]))
    schema = pa.schema(map(table.schema.field, names))
    return table.with_parts(spooled(schema, table.batches(names)))


def _violation(count: Count, examples: list[Example]) -> Violation:
    rule, by, offenders = count.condition.rule, count.condition.by, count.offenders
    if by is None:
        what = f"{counted(offenders, 'row')} with {rule.offence}"
        fixable = count.condition.fixable_by_describe
        return Violation.of(rule, what, offenders, examples, fixable_by_describe=fixable)
    who = f"{counted(offenders, 'group')} by {', '.join(by)}" if by else "the dataset as a whole"
    what = f"{rule.check} is broken by {who}"
    return Violation.of(rule, what, offenders, examples, groups=count.judged)


def _read_once(
    table: Table, conditions: Sequence[Condition], unique: Sequence[Rule], workers: Executor
) -> tuple[list[Count], list[list[Hashes]]]:
    """Count offenders on every core, and return the `key_hashes` of each unique rule too.

    Columns with no rule are decoded as well, so that no damaged file passes.
    """
    hashes, cores = [list[Hashes]() for _ in unique], pa.cpu_count()
    queues = [(Lock(), table.with_parts(table.parts[n::cores]).batches()) for n in range(cores)]

    def batches(first: int) -> Iterator[pa.RecordBatch]:
        """Yield a core's own batches, and then help with those of the others."""
        for lock, queue in queues[first:] + queues[:first]:
            while True:
                with lock:
                    if (batch := next(queue, None)) is None:
                        break
                for rule, found in zip(unique, hashes, strict=True):
                    found.append(key_hashes(batch.select(list(rule.columns))))
                yield batch

    def count(core: int) -> list[Count]:
        return Queries(table.with_parts([lambda _: batches(core)])).count(conditions)

    shares = list(workers.map(count, range(cores)))
    totals = [
        same[0]._replace(
            offenders=sum(each.offenders for each in same), judged=sum(e.judged for e in same)
        )
        for same in zip(*shares, strict=True)
    ]
    return totals, hashes


def _with_overlaps(
    queries: Queries, found: Sequence[tuple[Violation, Condition]]
) -> Iterator[Violation]:
    """Note on the last violation of each check how often its rows were counted more than once."""
    by_check = defaultdict[str, list[tuple[Violation, Condition]]](list)
    for violation, condition in found:
        by_check[violation.check].append((violation, condition))
    for same in by_check.values():
        violations, conditions = [each[0] for each in same], [each[1] for each in same]
        if len(same) > 1:
            either = replace(
                conditions[0],
                fault=" OR ".join(f"({each.fault})" for each in conditions),
                inputs=tuple(each for condition in conditions for each in condition.inputs),
                lookups=tuple(each for condition in conditions for each in condition.lookups),
            )
            [distinct] = queries.count([either])
            overlap = 0 if distinct.error else sum(v.rows for v in violations) - distinct.offenders
            violations[-1] = replace(violations[-1], overlap=overlap)
        yield from violations
