"""What the database holds, and what its users have attached to our tables."""

from collections.abc import Iterable
from dataclasses import dataclass

from psycopg import sql

from data_package.postgres.connection import Database

OUR_PREFIX = "ridescore:"
"""Starts the name of each index and foreign key that we make."""


@dataclass(frozen=True)
class Cascade:
    """A foreign key that deletes or alters its own rows when the row that they refer to goes."""

    name: str
    table: str
    """Quoted for SQL."""
    columns: list[str]
    referenced: list[str]


def has_schema(database: Database, schema: str) -> bool:
    query = "SELECT 1 FROM pg_namespace WHERE nspname = %s"
    return database.execute(query, [schema]).fetchone() is not None


def relations_named(database: Database, schema: str, names: Iterable[str]) -> list[str]:
    """Those of the names that are taken, each in words such as `view public.crashes`."""
    query = """
        SELECT found.type || ' ' || found.identity
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
             pg_identify_object('pg_class'::regclass, c.oid, 0) found
        WHERE nspname = %s AND relname = ANY(%s) ORDER BY 1"""
    return [words for (words,) in database.execute(query, [schema, list(names)])]


def columns_of(database: Database, schema: str, table: str) -> list[str]:
    query = """
        SELECT attname FROM pg_attribute
        WHERE attrelid = %(table)s::regclass AND attnum > 0 AND NOT attisdropped"""
    return [name for (name,) in database.execute(query, _about(schema, table))]


def our_links(database: Database, schema: str, table: str) -> tuple[list[str], list[str]]:
    """The names of the foreign keys that we gave a table, and of their indexes."""
    query = """
        SELECT ARRAY(SELECT conname::text FROM pg_constraint
                     WHERE conrelid = %(table)s::regclass AND starts_with(conname, %(link)s)),
               ARRAY(SELECT relname::text FROM pg_index JOIN pg_class c ON c.oid = indexrelid
                     WHERE indrelid = %(table)s::regclass AND starts_with(relname, %(link)s))"""
    about = _about(schema, table) | {"link": f"{OUR_PREFIX}reference:"}
    [(constraints, indexes)] = database.execute(query, about)
    return constraints, indexes


def attachments(database: Database, schema: str, table: str) -> list[str]:
    """In words, all that would be lost with the table and that we could not make again."""
    query = """
        SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
        LEFT JOIN pg_constraint rule ON classid = 'pg_constraint'::regclass AND rule.oid = objid
        LEFT JOIN pg_class index ON classid = 'pg_class'::regclass AND index.oid = objid
        WHERE refclassid = 'pg_class'::regclass AND refobjid = %(table)s::regclass
          AND deptype IN ('a', 'n') AND coalesce(contype NOT IN ('p', 'n'), true)
          AND coalesce(NOT starts_with(index.relname, %(ours)s), true)
        UNION SELECT 'row-level security on ' || oid::regclass FROM pg_class
        WHERE oid = %(table)s::regclass AND relrowsecurity
        UNION SELECT 'a grant on ' || pg_describe_object('pg_class'::regclass, attrelid, attnum)
        FROM pg_attribute
        WHERE attrelid = %(table)s::regclass AND attacl IS NOT NULL AND NOT attisdropped
        ORDER BY 1"""
    about = _about(schema, table) | {"ours": OUR_PREFIX}
    return [words for (words,) in database.execute(query, about)]


def watchers(database: Database, schema: str, table: str) -> list[str]:
    """In words, the foreign keys and triggers that emptying and refilling a table would upset."""
    query = """
        SELECT pg_describe_object(tableoid, oid, 0) FROM pg_constraint
        WHERE confrelid = %(table)s::regclass
        UNION SELECT pg_describe_object(tableoid, oid, 0) FROM pg_trigger
        WHERE tgrelid = %(table)s::regclass AND NOT tgisinternal
        ORDER BY 1"""
    return [words for (words,) in database.execute(query, _about(schema, table))]


def cascades_into(database: Database, schema: str, table: str) -> list[Cascade]:
    query = """
        SELECT conname, conrelid::regclass::text,
               array_agg(own.attname::text), array_agg(ours.attname::text)
        FROM pg_constraint CROSS JOIN unnest(conkey, confkey) pair(own_number, our_number)
        JOIN pg_attribute own ON (own.attrelid, own.attnum) = (conrelid, own_number)
        JOIN pg_attribute ours ON (ours.attrelid, ours.attnum) = (confrelid, our_number)
        WHERE confrelid = %(table)s::regclass AND confdeltype IN ('c', 'n', 'd')
        GROUP BY 1, 2"""
    return [Cascade(*row) for row in database.execute(query, _about(schema, table))]


def _about(schema: str, table: str) -> dict[str, str]:
    return {"table": sql.Identifier(schema, table).as_string()}
