"""Drop the users' views on a table that is recreated, and then restore them as they were."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import psycopg
from psycopg import sql

from data_package.postgres.catalog import Access, Relation, Schema
from data_package.postgres.connection import reason

# A view comes after all that it reads, since its longest way from the tables is the longer.
_VIEWS = """
    WITH RECURSIVE reader(relation, depth) AS (
        SELECT unnest(%(tables)s::regclass[])::oid, 0
        UNION SELECT ev_class, depth + 1
        FROM reader JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = relation
        JOIN pg_rewrite rule ON classid = 'pg_rewrite'::regclass AND rule.oid = objid
        WHERE rulename = '_RETURN' AND ev_class <> relation AND depth < %(deepest)s)
    SELECT pg_describe_object(c.tableoid, c.oid, 0), kind, name,
        format('CREATE %%s %%s %%s AS %%s %%s', kind, name,
               'WITH (' || array_to_string(reloptions, ', ') || ')',
               rtrim(pg_get_viewdef(c.oid), ';'), CASE relkind WHEN 'm' THEN 'WITH NO DATA' END),
        ARRAY(
            SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = c.oid
            UNION ALL SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = c.oid
            UNION ALL SELECT pg_get_ruledef(oid) FROM pg_rewrite
                      WHERE ev_class = c.oid AND rulename <> '_RETURN'
            UNION ALL SELECT format('COMMENT ON %%s %%s IS %%L', kind, name,
                                    obj_description(c.oid, 'pg_class'))
            UNION ALL SELECT format('COMMENT ON COLUMN %%s.%%I IS %%L', name, attname, description)
                      FROM pg_description JOIN pg_attribute ON attnum = objsubid
                      WHERE (classoid, objoid, attrelid) = (c.tableoid, c.oid, c.oid)
            UNION ALL SELECT format('ALTER VIEW %%s ALTER %%I SET DEFAULT %%s', name, attname,
                                    pg_get_expr(adbin, adrelid))
                      FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
                      WHERE adrelid = c.oid
            UNION ALL SELECT format('GRANT %%s (%%I) ON %%s TO %%s %%s',
                             privilege_type, attname, name,
                             CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                             CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
                      FROM pg_attribute, aclexplode(attacl) WHERE attrelid = c.oid
            UNION ALL SELECT 'REFRESH MATERIALIZED VIEW ' || name
                      WHERE relkind = 'm' AND relispopulated)
    FROM (SELECT relation, max(depth) AS depth FROM reader WHERE depth > 0 GROUP BY 1) found
    JOIN pg_class c ON c.oid = relation,
    LATERAL (SELECT type AS kind, identity AS name FROM pg_identify_object(c.tableoid, c.oid, 0)) _
    ORDER BY depth, name"""
_MAX_DEPTH = 100
"""The limit on following views of views, which can form a cycle."""


@dataclass(frozen=True)
class View:
    """A user's view, with all that is needed to restore it."""

    label: str
    """Its name for messages, such as `view best_streets`."""
    kind: str
    relation: Relation
    create_statement: str
    later_statements: list[str]
    """The statements that restore its indexes, triggers, comments, grants and rows."""
    access: Access


def drop_views(schema: Schema, tables: Collection[str]) -> list[View]:
    """Drop and return every view that reads these tables, directly or through other views."""
    about = {"tables": [schema[name].name.as_string() for name in tables], "deepest": _MAX_DEPTH}
    views = []
    for label, kind, name, create_statement, rest in schema.database.execute(_VIEWS, about):
        relation = Relation(schema.database, sql.SQL(name))
        views.append(View(label, kind, relation, create_statement, rest, relation.access()))
    for view in reversed(views):
        view.relation.run("DROP {} {table}", sql.SQL(view.kind))
    return views


def restore_views(views: Sequence[View]) -> list[str]:
    """Recreate the views, and return a message for each that no longer fits the tables."""
    failures = []
    for view in views:
        database = view.relation.database
        try:
            with database.transaction():
                database.execute(sql.SQL(view.create_statement))
                view.relation.set_access(view.access)
                for statement in view.later_statements:
                    database.execute(sql.SQL(statement))
        except (psycopg.ProgrammingError, psycopg.DataError, psycopg.IntegrityError) as error:
            failures.append(f"{view.label} no longer fits: {reason(error)}")
    return failures
