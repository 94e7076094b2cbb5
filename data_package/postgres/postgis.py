"""Enable PostGIS, and name the SQL type of a geometry column."""

import psycopg
import shapely

from data_package.dataset import Dataset
from data_package.postgres.connection import Database, reason
from descriptions import TODO
from ridescore_core import CannotRun
from table_io import shapes_of

_POSTGIS_SCHEMA = (
    "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'postgis'"
)


def require_postgis(database: Database) -> None:
    """Enable PostGIS if need be, and put it on this transaction's search path."""
    if not database.execute(_POSTGIS_SCHEMA).fetchone():
        try:
            database.execute("CREATE EXTENSION postgis")
        except psycopg.Error as error:
            raise CannotRun(
                f"this database lacks PostGIS, and it could not be enabled: {reason(error)}\n"
                "Install PostGIS on the server, and have a superuser run in this database: "
                "CREATE EXTENSION postgis"
            ) from None
    database.execute(
        "SELECT set_config('search_path', "
        f"concat_ws(',', nullif(current_setting('search_path'), ''), ({_POSTGIS_SCHEMA})), true)"
    )


def geometry_type(database: Database, dataset: Dataset, column: str) -> str:
    """Return a type such as `geometry(LineString, 4326)`. Mixed types give plain `Geometry`."""
    described = dataset.geometry
    types = described["types"] if described and described["column"] == column else []
    kind = types[0] if len(types) == 1 and TODO not in types else "Geometry"
    first = shapes_of(dataset.rows[column].drop_null()[:1])
    dimensions = "Z" * int(shapely.has_z(first).any()) + "M" * int(shapely.has_m(first).any())
    return f"geometry({kind}{dimensions}, {_srid(database, dataset, column)})"


def _srid(database: Database, dataset: Dataset, column: str) -> int:
    crs = dataset.table.geometry.get(column)
    if crs is None:
        return 0
    query = "SELECT min(srid) FROM spatial_ref_sys WHERE auth_name || ':' || auth_srid = %s"
    [(srid,)] = database.execute(query, [crs])
    if srid is None:
        raise CannotRun(f"PostGIS has no SRID for the CRS of {dataset.name}.{column}")
    return int(srid)
