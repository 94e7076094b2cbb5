"""Query and alter a schema's tables and views, their privileges, and users' objects on them."""

from collections.abc import Iterable
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import psycopg
from psycopg import sql

from data_package.postgres.connection import Database

OUR_PREFIX = "ridescore:"
"""The prefix of the name of each index and foreign key that we create."""


class Access(NamedTuple):
    """A relation's owner and grants, with role names quoted for SQL."""

    owner: str
    grants: frozenset[tuple[str, str, bool]]
    """Each grant's role and privilege, and whether it has the grant option."""


@dataclass(frozen=True)
class Relation:
    """A table or view, which need not be there yet."""

    database: Database
    name: sql.SQL | sql.Identifier

    def run(self, statement: str, *parts: object, **named: object) -> psycopg.Cursor[Any]:
        """Execute a statement in which `{table}` is this relation's name and `{oid}` its OID."""
        oid = sql.SQL("{}::regclass").format(self.name.as_string())
        composed = sql.SQL(statement).format(*parts, table=self.name, oid=oid, **named)
        return self.database.execute(composed)

    def columns(self) -> list[str]:
        return self._first_column("""
            SELECT attname FROM pg_attribute
            WHERE attrelid = {oid} AND attnum > 0 AND NOT attisdropped ORDER BY attnum""")

    def access(self) -> Access:
        rows = self.run("""
            SELECT relowner::regrole::text,
                   CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                   privilege_type, is_grantable
            FROM pg_class LEFT JOIN aclexplode(coalesce(relacl, acldefault('r', relowner))) ON true
            WHERE oid = {oid}""").fetchall()
        return Access(rows[0][0], frozenset(row[1:] for row in rows if row[2]))

    def set_access(self, access: Access) -> None:
        """Give the relation exactly this owner and these grants, whatever the defaults are."""
        self.run("ALTER TABLE {table} OWNER TO {}", sql.SQL(access.owner))
        now = self.access().grants
        for role, privilege, _ in now - access.grants:
            self.run("REVOKE {} ON {table} FROM {}", sql.SQL(privilege), sql.SQL(role))
        for role, privilege, passes_on in access.grants - now:
            grant = "GRANT {} ON {table} TO {}" + " WITH GRANT OPTION" * passes_on
            self.run(grant, sql.SQL(privilege), sql.SQL(role))

    def drop_constraints(self, kind: str) -> None:
        """Drop each `reference` or each `rule` that we put on the table, with its index."""
        query = """
            SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)
            FROM pg_constraint WHERE conrelid = {oid} AND starts_with(conname, {link})
            UNION ALL SELECT 'DROP INDEX ' || indexrelid::regclass
            FROM pg_index JOIN pg_class c ON c.oid = indexrelid
            WHERE indrelid = {oid} AND starts_with(relname, {link}) AND NOT indisunique"""
        for statement in self._first_column(query, link=f"{OUR_PREFIX}{kind}:"):
            self.database.execute(sql.SQL(statement))

    def attachments(self) -> list[str]:
        """Describe the users' objects that dropping the table would lose for good."""
        query = """
            SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
            LEFT JOIN pg_constraint rule ON classid = 'pg_constraint'::regclass AND rule.oid = objid
            LEFT JOIN pg_class index ON classid = 'pg_class'::regclass AND index.oid = objid
            WHERE refclassid = 'pg_class'::regclass AND refobjid = {oid}
              AND deptype IN ('a', 'n') AND coalesce(contype NOT IN ('p', 'n'), true)
              AND coalesce(NOT starts_with(index.relname, {ours}), true)
            UNION SELECT 'row-level security on ' || oid::regclass FROM pg_class
            WHERE oid = {oid} AND relrowsecurity
            UNION SELECT 'a grant on ' || pg_describe_object('pg_class'::regclass, attrelid, attnum)
            FROM pg_attribute WHERE attrelid = {oid} AND attacl IS NOT NULL AND NOT attisdropped
            ORDER BY 1"""
        return self._first_column(query, ours=OUR_PREFIX)

    def triggers_and_foreign_keys(self) -> list[str]:
        """Describe the triggers and foreign keys that emptying the table would upset."""
        return self._first_column("""
            SELECT pg_describe_object(tableoid, oid, 0) FROM pg_constraint WHERE confrelid = {oid}
            UNION SELECT pg_describe_object(tableoid, oid, 0) FROM pg_trigger
            WHERE tgrelid = {oid} AND NOT tgisinternal
            ORDER BY 1""")

    def cascades(self) -> list[tuple[Any, ...]]:
        """Return each foreign key that deletes or alters its rows when one of ours is deleted.

        Each has its name, its table, and the condition that joins that table as `own` to `ours`.
        """
        query = """
            SELECT conname, conrelid::regclass::text,
                   string_agg(format('own.%I = ours.%I', own.attname, ours.attname), ' AND ')
            FROM pg_constraint CROSS JOIN unnest(conkey, confkey) pair(own_number, our_number)
            JOIN pg_attribute own ON (own.attrelid, own.attnum) = (conrelid, own_number)
            JOIN pg_attribute ours ON (ours.attrelid, ours.attnum) = (confrelid, our_number)
            WHERE confrelid = {oid} AND confdeltype IN ('c', 'n', 'd')
            GROUP BY 1, 2"""
        return self.run(query).fetchall()

    def freeze_rows(self) -> None:
        """Write the rows again, so that readers with older snapshots see them as they now stand."""
        copying, name = self.database.cursor().copy, self.name
        with TemporaryFile() as rows:
            with copying(sql.SQL("COPY {} TO STDOUT (FORMAT binary)").format(name)) as out:
                rows.writelines(out)
            self.run("TRUNCATE ONLY {table}")
            rows.seek(0)
            with copying(sql.SQL("COPY {} FROM STDIN (FORMAT binary, FREEZE)").format(name)) as to:
                while chunk := rows.read(2**20):
                    to.write(chunk)

    def _first_column(self, query: str, **named: object) -> list[str]:
        return [text for (text,) in self.run(query, **named)]


@dataclass(frozen=True)
class Schema:
    database: Database
    name: str

    def __getitem__(self, table: str) -> Relation:
        return Relation(self.database, sql.Identifier(self.name, table))

    def create_if_missing(self) -> None:
        """Create the schema. `IF NOT EXISTS` would need the privilege even if it exists."""
        query = "SELECT FROM pg_namespace WHERE nspname = %s"
        if not self.database.execute(query, [self.name]).rowcount:
            self.database.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(self.name)))

    def existing(self, names: Iterable[str]) -> list[str]:
        """Describe each relation that has one of these names, as in `view public.crashes`."""
        query = """
            SELECT found.type || ' ' || found.identity
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
                 pg_identify_object('pg_class'::regclass, c.oid, 0) found
            WHERE nspname = %s AND relname = ANY(%s) ORDER BY 1"""
        return [label for (label,) in self.database.execute(query, [self.name, list(names)])]
