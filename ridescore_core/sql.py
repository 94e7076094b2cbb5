"""Quote names and text for standard SQL, as DuckDB and PostgreSQL read it."""


def sql_name(name: str) -> str:
    """Return the name of a column or a table as a quoted identifier."""
    return '"' + name.replace('"', '""') + '"'


def sql_text(text: object) -> str:
    """Return a value's text as a string literal."""
    return "'" + str(text).replace("'", "''") + "'"
