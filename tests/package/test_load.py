"""What a load puts into the database, and what it refuses."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import psycopg
import pyarrow as pa
import pytest
import shapely

from tests.package.town import Town, column, descriptor_of
from tests.services import free_port

LOADS = "SELECT package, version FROM ridescore_loads ORDER BY load"
DEFINITIONS = """
    SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = '{0}'::regclass
    UNION SELECT split_part(indexdef, 'USING ', 2) FROM pg_indexes WHERE tablename = '{0}'"""


def definitions(query, table):
    return {text for (text,) in query(DEFINITIONS.format(table))}


class TestFirstLoad:
    def test_values_arrive_exactly_and_nan_as_null(self, load, query):
        assert "loaded town 1.0.0 into schema public" in load()
        moment = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
        rows = query('SELECT id, "function", lanes, width, lit, paved_on, seen_at FROM streets')
        assert rows[:2] == [
            ("a", "local", 1, 7.5, True, date(2020, 1, 2), moment),
            ("b", "main", None, None, False, None, None),
        ]
        lines = query("SELECT ST_AsEWKT(geometry) FROM streets ORDER BY id")
        assert (lines[0], lines[2]) == (("SRID=4326;LINESTRING(-77 38.9,-76.96 38.9)",), (None,))

    def test_descriptions_supply_types_keys_indexes_and_comments(self, town, load, query):
        references = [{"columns": ["on"], "dataset": "streets"}]
        town.add_dataset(
            "signs", {"on": ["a", None]}, column("on", "string"), references=references
        )
        load()
        assert query("""
            SELECT format_type(atttypid, atttypmod) || CASE WHEN attnotnull THEN '!' ELSE '' END
            FROM pg_attribute WHERE attrelid = 'streets'::regclass AND attnum > 0 ORDER BY attnum
        """) == [
            ("text!",), ("text",), ("smallint",), ("double precision",), ("boolean",), ("date",),
            ("timestamp with time zone",), ("geometry(LineString,4326)",),
        ]  # fmt: skip
        assert definitions(query, "streets") == {
            "PRIMARY KEY (id)",
            "btree (id)",
            "gist (geometry)",
        }
        assert definitions(query, "signs") == {
            'FOREIGN KEY ("on") REFERENCES streets(id) DEFERRABLE',
            'btree ("on")',
        }
        assert query(
            "SELECT obj_description('streets'::regclass), col_description('streets'::regclass, 4)"
        ) == [("Streets\n\nOne row per block of a street.", "The width of the row.\nUnit: m")]

    def test_names_and_text_stay_as_they_are(self, town, load, query):
        name, texts = 'a "b" %s {c}; --', ["", 'x,"y"\r\n\\.\n', "\\N é"]
        town.add_column("streets", name, "string", texts, description="It's 100% {sure}.")
        for lanes in (1, 2):
            town.set("streets", "lanes", [lanes] * 3)
            load(None, "--schema", 'My "%s" town')
        table = '"My ""%s"" town".streets'
        found = query(f'SELECT "a ""b"" %s {{c}}; --" FROM {table} ORDER BY id')
        assert [text for (text,) in found] == texts

    def test_text_arrives_in_a_database_of_another_encoding(self, town, ridescore, postgres_url):
        url = f"{postgres_url}_latin"
        with psycopg.connect(postgres_url, autocommit=True) as server:
            name = url.rpartition("/")[2]
            server.execute(f"CREATE DATABASE {name} ENCODING 'LATIN1' TEMPLATE template0")
        town.data.clear()
        town.add_dataset("notes", {"text": ["São Paulo"]}, column("text", "string"))
        assert ridescore("load", town.publish().path, "--database", url).exit_code == 0
        with psycopg.connect(url) as database:
            assert database.execute("TABLE notes").fetchall() == [("São Paulo",)]

    def test_geometry_keeps_its_height_and_may_be_of_several_types(self, town, load, query):
        shapes = shapely.from_wkt(["POINT Z (1 2 3)", "LINESTRING Z (0 0 1, 1 1 1)", None])
        town.set("streets", "geometry", shapely.to_wkb(shapes, flavor="iso"))
        town.descriptions["streets"]["geometry"]["type"] = ["Point", "LineString"]
        load()
        assert query("SELECT type, coord_dimension, srid FROM geometry_columns") == [
            ("GEOMETRY", 3, 4326)
        ]

    def test_decimals_times_json_and_narrow_integers_arrive_exactly(self, town, load, query):
        fee, opens = Decimal("12345678901234567890.123456789"), time(7, 30, 0, 1)
        tags = {"sizes": [2**62, None], "name": 'é "a"'}
        for name, kind, cells in [
            ("fee", "decimal", [fee, Decimal("1e-9"), None]),
            ("opens", "time", pa.array([opens, None, None], pa.time64("ns"))),
            ("tags", "json", [tags, None, None]),
            ("text", "json", pa.array(["[1.10]", "null", None], pa.json_())),
            ("small", "int16", pa.array([255, 0, None], pa.uint8())),
            ("large", "decimal", pa.array([2**64 - 1, 0, None], pa.uint64())),
        ]:
            town.add_column("scores", name, kind, pa.array(cells))
        town.add_dataset("bare", {"tags": [[2], [1]]}, column("tags", "json"))
        load()
        found = query("SELECT fee, opens, tags, text::text, small, large FROM scores ORDER BY id")
        assert found == [
            (fee, opens, tags, "[1.10]", 255, 2**64 - 1),
            (Decimal("1e-9"), None, None, "null", 0, 0),
            (None,) * 6,
        ]
        assert "already loaded" in load()

    def test_postgis_may_live_off_the_search_path(self, load, query):
        query("CREATE SCHEMA gis; CREATE EXTENSION postgis SCHEMA gis")
        load()
        assert query("SELECT max(gis.ST_SRID(geometry)) FROM streets") == [(4326,)]


class TestWhatMayReplaceWhat:
    def test_the_same_digest_is_loaded_once(self, load, query, package):
        load()
        assert "already loaded" in load()
        digest = descriptor_of(package)["ridescore:digest"]
        assert query("SELECT version, digest FROM ridescore_loads") == [("1.0.0", digest)]

    def test_a_dropped_table_is_restored(self, load, query):
        load()
        query("DROP TABLE streets CASCADE")
        load()
        assert any("REFERENCES streets" in text for text in definitions(query, "scores"))

    @pytest.mark.parametrize(
        "harm", ["TRUNCATE scores", "TRUNCATE notes", "UPDATE scores SET ridescore_v1 = 0"]
    )
    def test_a_table_that_was_emptied_or_edited_is_restored(self, town, load, query, harm):
        town.add_dataset("notes", {"n": [1, 1]}, column("n", "int64"))
        load()
        query(harm)
        assert "already loaded" not in load()
        sums = "SELECT sum(ridescore_v1), (SELECT sum(n) FROM notes) FROM scores"
        assert query(sums) == [(150, 2)]
        assert "already loaded" in load()

    def test_a_first_dry_run_leaves_nothing(self, load, query):
        assert "streets: 3 rows (table created)" in load(None, "--dry-run", "--schema", "new")
        assert query("SELECT to_regnamespace('new'), to_regtype('geometry')") == [(None, None)]

    def test_other_content_under_any_earlier_version_is_refused(self, town, load, tmp_path):
        load()
        town.keep_rows(0, 1)
        load()
        other = Town(tmp_path / "other")
        other.keep_rows(0)
        assert "an earlier load of 1.0.0" in load(other.publish().path, status=1)

    def test_other_content_under_the_loaded_version_is_refused(self, load, query, tmp_path):
        load()
        other = Town(tmp_path / "other")
        other.keep_rows(0)
        assert "other content under the same version" in load(other.publish().path, status=1)
        assert query("SELECT count(*) FROM streets") == [(3,)]

    def test_an_older_version_rolls_back(self, town, package, load, query):
        town.keep_rows(0)
        load()
        assert "replacing town 1.1.0" in load(package)
        assert query("SELECT count(*) FROM scores") == [(3,)]

    def test_real_data_replaces_a_sample_but_not_the_reverse(self, load, query, tmp_path):
        sample = Town(tmp_path / "sample")
        sample.sample = True
        load(sample.publish().path)
        load()
        assert "made-up data never replaces real data" in load(sample.publish().path, status=1)
        assert query(LOADS) == [("town-sample", "1.0.0"), ("town", "1.0.0")]

    def test_a_draft_replaces_only_a_draft(self, town, package, load, query):
        town.descriptions["streets"]["title"] = "TODO"
        town.descriptions["streets"]["geometry"]["type"] = "TODO"
        load()
        town.keep_rows(0)
        load()
        load(package)
        assert "draft never replaces" in load(status=1)
        assert [version for _, version in query(LOADS)] == ["draft", "draft", "1.0.0"]

    def test_a_draft_that_is_released_as_it_was_is_then_guarded(self, town, package, load, query):
        town.keep_rows(0)
        town.day = date(2026, 8, 1)
        load()
        town.day = date(2026, 8, 6)
        load()
        assert query(LOADS) == [("town", "draft"), ("town", "1.1.0")]


class TestRefusals:
    def test_a_package_is_verified_first(self, package, load, query):
        (package / "README.md").write_text("")
        assert "README.md does not match" in load(package, status=1)
        assert query("SELECT to_regclass('streets')") == [(None,)]

    def test_a_name_is_never_cut_short(self, town, load):
        assert "63 bytes" in load(None, "--schema", "s" * 64, status=2)
        town.add_column("streets", "é" * 32, "int64", [1, 2, 3])
        assert "63 bytes" in load(status=2)

    @pytest.mark.parametrize(
        ("kind", "stored", "exact", "altered", "complaint"),
        [
            ("time", pa.time64("ns"), 1000, 1001, "times finer than a microsecond"),
            ("timestamp", pa.timestamp("ns"), 1000, 1001, "times finer than a microsecond"),
            ("timestamp", pa.timestamp("ns", "UTC"), 1000, 1, "times finer than a microsecond"),
            ("json", pa.json_(), '[{"a": 1}, {"a": 2}]', '[{"a": 1, "a": 2}]', "JSON that repeats"),
        ],
    )
    def test_a_value_is_never_altered(self, town, load, kind, stored, exact, altered, complaint):
        town.add_column("scores", "v", kind, pa.array([exact, None, None], stored))
        load()
        town.set("scores", "v", [exact, altered, None])
        assert f"scores.v has {complaint}" in load(status=2)

    def test_a_failure_midway_leaves_the_old_version_whole(self, town, load, query):
        load()
        town.set("streets", "lanes", [9, 9, 9])
        town.add_column("scores", "note", "string", ["a", "nul \0", "c"])
        assert "COPY scores" in load(status=1)
        assert query("SELECT * FROM scores ORDER BY id")[0] == ("a", 10.0)
        assert query("SELECT max(lanes) FROM streets") == [(4,)]
        assert query(LOADS) == [("town", "1.0.0")]

    def test_missing_postgis_is_named(self, ridescore, town, package, postgres_url, query):
        role = postgres_url.rsplit("/")[-1]
        query(f"CREATE ROLE {role} LOGIN; GRANT ALL ON SCHEMA public TO {role}")
        url = postgres_url.replace("postgres@", f"{role}@")
        result = ridescore("load", package, "--database", url)
        assert (result.exit_code, "lacks PostGIS" in result.output) == (2, True)
        town.data.clear()
        town.add_dataset("notes", {"n": pa.array([None], pa.int64())}, column("n", "int64"))
        assert ridescore("load", town.publish().path, "--database", url).exit_code == 0
        assert query("SELECT * FROM notes") == [(None,)]

    @pytest.mark.parametrize(
        ("url", "complaint"),
        [
            ("postgresql://me:hunter2@127.0.0.1:{}/db", "cannot connect to the PostgreSQL server"),
            ("postgres://127.0.0.1:{}/db?password=hunter2", "cannot connect"),
            ("postgresql://me:a@hunter2@127.0.0.1:{}/db", "%40"),
            ("mysql://me:hunter2@127.0.0.1:{}/db", "must name a PostgreSQL database"),
            ("me:hunter2 at port {}", "not a database URL"),
        ],
    )
    def test_a_bad_address_is_explained_without_its_password(
        self, ridescore, package, url, complaint
    ):
        result = ridescore("load", package, "--database", url.format(free_port()))
        assert (result.exit_code, complaint in result.output) == (2, True)
        assert "hunter2" not in result.output


def test_a_different_package_takes_a_schema_only_with_a_flag(town, load, query):
    load()
    town.manifest["name"], town.packages = "village", town.folder / "other"
    del town.data["scores"]
    assert "--replace" in load(status=1)
    assert query("SELECT count(*) FROM scores") == [(3,)]
    assert "scores: table dropped" in load(None, "--replace")
