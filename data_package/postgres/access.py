"""Who owns a table or view, and who may use it."""

from dataclasses import dataclass

from psycopg import sql

from data_package.postgres.connection import Database


@dataclass(frozen=True)
class Access:
    owner: str
    grants: frozenset[tuple[str, str, bool]]
    """Role, privilege, and whether the role may pass it on. Roles are quoted for SQL."""


def access_to(database: Database, relation: str) -> Access:
    """The relation's name is quoted for SQL."""
    query = """
        SELECT relowner::regrole::text,
               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
               privilege_type, is_grantable
        FROM pg_class LEFT JOIN aclexplode(coalesce(relacl, acldefault('r', relowner))) ON true
        WHERE oid = %s::regclass"""
    rows = database.execute(query, [relation]).fetchall()
    return Access(rows[0][0], frozenset(row[1:] for row in rows if row[2]))


def give(database: Database, relation: str, access: Access) -> None:
    """Exactly the access that its predecessor had, whatever new relations get."""
    database.execute(sql.SQL(f"ALTER TABLE {relation} OWNER TO {access.owner}"))
    now = access_to(database, relation).grants
    for role, privilege, _ in now - access.grants:
        database.execute(sql.SQL(f"REVOKE {privilege} ON {relation} FROM {role}"))
    for role, privilege, passes_on in access.grants - now:
        option = " WITH GRANT OPTION" * passes_on
        database.execute(sql.SQL(f"GRANT {privilege} ON {relation} TO {role}{option}"))
