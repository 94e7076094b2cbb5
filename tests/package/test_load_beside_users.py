"""A load beside other people's tables, views and sessions."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pyarrow as pa
import pytest

from data_package.postgres import loader, table_changes
from data_package.verifier import verify
from tests.package.town import column

SCORES = "SELECT id, ridescore_v1 FROM scores ORDER BY id"
OLD, NEW = [("a", 10), ("b", 90), ("c", 50)], [("a", 11), ("b", 90), ("d", 50)]


@pytest.fixture
def loaded(load):
    load()


@pytest.fixture
def role(query, postgis_url):
    name = postgis_url.rsplit("/")[-1]
    query(f"CREATE ROLE {name}")
    return name


def refresh(town):
    """Block a changes, b stays, c goes and d comes."""
    for dataset in town.data:
        town.set(dataset, "id", ["a", "b", "d"])
    town.set("scores", "ridescore_v1", [11, 90, 50])


def reshape(town):
    refresh(town)
    town.add_column("scores", "rank", "int64", [1, 2, 3])


def remake(town):
    refresh(town)
    town.set("scores", "ridescore_v1", [11, 90, 50], pa.int32())
    town.entry("scores", "ridescore_v1")["type"] = "int32"


def extend(town):
    refresh(town)
    town.add_dataset("notes", {"n": [1]}, column("n", "int64"))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def someone_waits(query):
    return query("SELECT 1 FROM pg_locks WHERE NOT granted")


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("CREATE TABLE scores AS SELECT 7 AS mine", "scores"),
        ("CREATE VIEW streets AS SELECT 7 AS mine", "streets"),
        ("CREATE TABLE ridescore_loads AS SELECT 7 AS mine", "ridescore_loads"),
    ],
)
def test_what_already_has_one_of_our_names_is_named_and_left(load, query, statement, name):
    query(statement)
    assert f"public.{name}" in load(status=2)
    assert query(f"SELECT * FROM {name}") == [(7,)]


@pytest.mark.usefixtures("loaded")
class TestWhoseTableItIs:
    def test_a_lookalike_that_took_our_tables_place_is_not_ours(self, town, load, query):
        query("""CREATE TABLE copy (LIKE scores INCLUDING ALL); INSERT INTO copy TABLE scores;
                 DROP TABLE scores; ALTER TABLE copy RENAME TO scores""")
        refresh(town)
        assert "table public.scores" in load(status=2)
        del town.data["scores"]
        load()
        assert query(SCORES) == OLD

    def test_a_table_that_was_renamed_is_left_alone(self, town, load, query):
        query("ALTER TABLE streets RENAME TO last_year")
        refresh(town)
        load()
        assert query("SELECT max(id) FROM last_year") == [("c",)]
        assert query(SCORES) == NEW

    def test_ours_are_still_ours_after_a_dump_and_restore(self, town, load, query, postgis_url):
        dump = subprocess.run(["pg_dump", "--clean", postgis_url], capture_output=True, check=True)
        before = query("SELECT 'scores'::regclass::oid")
        restore = ["psql", "-v", "ON_ERROR_STOP=1", postgis_url]
        subprocess.run(restore, input=dump.stdout, capture_output=True, check=True)
        assert query("SELECT 'scores'::regclass::oid") != before
        reshape(town)
        load()
        assert query(SCORES) == NEW


@pytest.mark.usefixtures("loaded")
class TestSameShape:
    def test_what_users_attached_stays(self, town, load, query, role):
        query(f"""
            CREATE VIEW best AS SELECT max(id) FROM scores; GRANT SELECT ON scores TO {role};
            CREATE INDEX mine ON scores (ridescore_v1);
            ALTER TABLE scores ADD note text; UPDATE scores SET note = 'mine';
            CREATE TABLE plain (id text REFERENCES streets); INSERT INTO plain VALUES ('a');
            CREATE TABLE tied (id text REFERENCES scores ON DELETE CASCADE);
            INSERT INTO tied VALUES ('a')""")
        refresh(town)
        load()
        assert query(SCORES) == NEW
        assert query(f"""
            SELECT (TABLE best), (TABLE plain), (TABLE tied), to_regclass('mine')::text,
                   (SELECT count(note) FROM scores),
                   has_table_privilege('{role}', 'scores', 'select')
        """) == [("d", "a", "a", "mine", 2, True)]

    @pytest.mark.parametrize("action", ["NO ACTION", "RESTRICT", "CASCADE", "SET NULL"])
    def test_a_users_row_that_refers_to_a_vanished_one_stops_it(self, town, load, query, action):
        query(f"CREATE TABLE potholes (id text REFERENCES streets ON DELETE {action})")
        query("INSERT INTO potholes VALUES ('c')")
        refresh(town)
        assert "potholes" in load(status=2)
        assert (query("TABLE potholes"), query(SCORES)) == ([("c",)], OLD)

    def test_edited_descriptions_reach_the_tables_under_a_view(self, town, load, query):
        query("CREATE VIEW everything AS SELECT * FROM streets JOIN scores USING (id)")
        town.entry("scores", "ridescore_v1").update(nullable=True, description="Safety.")
        town.set("scores", "ridescore_v1", [None, 90, 50])
        town.entry("streets", "lanes")["nullable"] = False
        town.set("streets", "lanes", [1, 2, 3])
        del town.descriptions["scores"]["references"]
        load()
        assert query("SELECT col_description('scores'::regclass, 2)") == [("Safety.",)]
        query("INSERT INTO scores VALUES ('nowhere', NULL)")
        with pytest.raises(psycopg.errors.NotNullViolation):
            query("UPDATE streets SET lanes = NULL")

    def test_a_table_without_a_key_is_refilled(self, town, load, query):
        town.add_dataset("notes", {"n": [1, 1, 2]}, column("n", "int64"))
        load()
        town.set("notes", "n", [1, 3, 3])
        load()
        assert query("SELECT n FROM notes ORDER BY n") == [(1,), (3,), (3,)]


@pytest.mark.usefixtures("loaded")
class TestNewShape:
    def test_the_table_is_remade_with_its_references_and_just_its_grants(
        self, town, load, query, role
    ):
        query(f"GRANT SELECT ON streets TO {role} WITH GRANT OPTION")
        query("ALTER DEFAULT PRIVILEGES GRANT INSERT ON TABLES TO PUBLIC")
        query("CREATE VIEW best AS SELECT max(id) FROM scores")
        grants = "SELECT relacl::text FROM pg_class WHERE relname = 'streets'"
        before = query(grants)
        refresh(town)
        town.drop_column("streets", "lit")
        load()
        assert (len(query("TABLE streets")[0]), query("TABLE best")) == (7, [("d",)])
        assert query(grants) == before
        with pytest.raises(psycopg.errors.ForeignKeyViolation):
            query("DELETE FROM streets")

    def test_a_new_column_is_added_in_place_beside_all_that_users_attached(self, town, load, query):
        query("""
            CREATE VIEW everything AS SELECT * FROM scores;
            CREATE TABLE votes (id text REFERENCES scores); INSERT INTO votes VALUES ('a');
            CREATE INDEX mine ON scores (ridescore_v1);
            ALTER TABLE scores ADD note text DEFAULT 'mine', ENABLE ROW LEVEL SECURITY""")
        reshape(town)
        town.entry("scores", "rank")["nullable"] = False
        assert "scores: 3 rows (column rank added, 1 inserted, 2 updated, 1 deleted)" in load()
        assert query("TABLE everything ORDER BY id") == NEW
        assert query("SELECT sum(rank), min(note) FROM scores") == [(6, "mine")]
        with pytest.raises(psycopg.errors.NotNullViolation):
            query("UPDATE scores SET rank = NULL")

    def test_a_new_column_does_not_take_over_a_users_own(self, town, load, query):
        query("ALTER TABLE scores ADD rank text DEFAULT 'mine'")
        reshape(town)
        assert "column rank, whose name the package now uses" in load(status=2)

    def test_views_on_a_remade_table_come_back_as_they_were(self, town, load, query, role):
        query(f"""
            CREATE SCHEMA "my %s site";
            CREATE VIEW good WITH (security_barrier) AS
                SELECT * FROM scores WHERE ridescore_v1 > 20 AND id NOT LIKE '%{{x}}%'
                WITH CHECK OPTION;
            CREATE MATERIALIZED VIEW "my %s site".best AS
                SELECT max(id) FROM good JOIN scores USING (id) JOIN streets USING (id);
            CREATE UNIQUE INDEX one ON "my %s site".best (max);
            CREATE VIEW top AS TABLE "my %s site".best; ALTER VIEW top OWNER TO {role};
            GRANT SELECT ON "my %s site".best TO {role}; GRANT UPDATE (id) ON good TO {role};
            COMMENT ON VIEW good IS 'It''s 100% mine'; COMMENT ON COLUMN good.id IS 'The id';
            ALTER VIEW good ALTER id SET DEFAULT 'x';
            CREATE RULE keep AS ON DELETE TO good DO INSTEAD NOTHING;
            CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
            CREATE TRIGGER t INSTEAD OF INSERT ON top FOR EACH ROW EXECUTE FUNCTION pass();
            ALTER DEFAULT PRIVILEGES GRANT INSERT ON TABLES TO PUBLIC""")
        attached = """
            SELECT relname, relowner, reloptions, relhastriggers, obj_description(c.oid),
                   coalesce(relacl, acldefault('r', relowner))::text, col_description(c.oid, 1),
                   attacl::text, atthasdef, (SELECT count(*) FROM pg_rewrite WHERE ev_class = c.oid)
            FROM pg_class c JOIN pg_attribute ON (attrelid, attnum) = (c.oid, 1)
            WHERE relname IN ('good', 'best', 'top', 'one') ORDER BY 1"""
        before = query(attached)
        remake(town)
        assert "view good: made anew" in load()
        assert query(attached) == before
        assert query("SELECT (TABLE top), pg_typeof(min(ridescore_v1))::text FROM good") == [
            ("d", "integer")
        ]

    def test_a_view_that_no_longer_fits_is_named_and_kept(self, town, load, query):
        query("CREATE VIEW lamps AS SELECT lit FROM streets")
        query("CREATE VIEW ids AS SELECT id FROM streets")
        town.drop_column("streets", "lit")
        message = load(status=2)
        assert ("view lamps no longer fits" in message, "ids" in message) == (True, False)
        assert query("SELECT count(*) FROM lamps, ids") == [(9,)]

    def test_all_else_that_would_be_lost_is_named_at_once(self, town, load, query):
        query("""
            CREATE VIEW best AS SELECT max(id) FROM scores;
            CREATE TABLE votes (id text REFERENCES scores);
            CREATE INDEX mine ON scores (ridescore_v1);
            ALTER TABLE scores ADD note text, ENABLE ROW LEVEL SECURITY""")
        remake(town)
        message = load(status=2)
        for words in ("votes", "index mine", "column note", "row-level"):
            assert words in message
        assert (query("TABLE best"), query(SCORES)) == ([("c",)], OLD)

    @pytest.mark.parametrize("edit", [refresh, reshape, remake, extend])
    def test_a_dry_run_says_what_the_load_then_does(self, town, load, query, edit):
        query("CREATE VIEW best AS SELECT max(id) FROM scores")
        edit(town)
        heading, *foreseen, _ = load(None, "--dry-run").splitlines()
        assert heading.startswith("would load town")
        assert query("TABLE scores ORDER BY id") == OLD
        assert query("SELECT count(*), to_regclass('notes') FROM ridescore_loads") == [(1, None)]
        assert load().splitlines()[1:] == foreseen
        assert query("SELECT max(load) FROM ridescore_loads") == [(2,)]

    def test_a_users_foreign_key_or_trigger_stops_it_only_if_the_rows_change_too(
        self, town, load, query
    ):
        query("""
            CREATE TABLE potholes (id text REFERENCES streets); INSERT INTO potholes VALUES ('a');
            CREATE TRIGGER mine BEFORE UPDATE ON streets
                FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()""")
        town.add_column("scores", "rank", "int64", [1, 2, 3])
        load()
        extend(town)
        message = load(status=2)
        assert ("on table potholes" in message, "trigger mine" in message) == (True, True)
        assert (query("TABLE potholes"), query(SCORES)) == ([("a",)], OLD)

    def test_a_dataset_that_left_takes_its_table_along_unless_it_is_in_use(self, town, load, query):
        query("CREATE VIEW best AS SELECT max(id) FROM scores")
        del town.data["scores"]
        assert "view best" in load(status=2)
        query("DROP VIEW best")
        load()
        assert query("SELECT to_regclass('scores')") == [(None,)]


@pytest.mark.usefixtures("loaded")
class TestOtherSessions:
    @pytest.fixture
    def session(self, postgis_url):
        with psycopg.connect(postgis_url) as connection:
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            yield connection

    @pytest.fixture
    def held_at_the_end(self, loaded, query, session):
        """A load waits at its last step, its record, until the session ends its transaction."""
        query("""
            CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
            CREATE TRIGGER hold AFTER INSERT ON ridescore_loads EXECUTE FUNCTION hold()""")
        session.execute("SELECT pg_advisory_xact_lock(1)")

    def test_a_refresh_neither_waits_for_a_reader_nor_changes_its_view(self, town, load, session):
        session.execute("TABLE streets")
        refresh(town)
        load()
        assert session.execute(SCORES).fetchall() == OLD

    @pytest.mark.parametrize("edit", [reshape, remake, extend])
    def test_an_older_snapshot_finds_a_new_shape_whole(self, town, load, query, session, edit):
        query("""CREATE VIEW last AS SELECT max(id) FROM streets;
                 ALTER TABLE streets ADD note text; UPDATE streets SET note = id || '!'""")
        session.execute("SELECT 1")
        edit(town)
        load()
        assert session.execute(SCORES).fetchall() == NEW
        assert session.execute("""
            SELECT (TABLE last), (SELECT max(note) FROM streets),
                   ARRAY(SELECT version FROM ridescore_loads ORDER BY load)
        """).fetchall() == [("d", "b!", ["1.0.0", "2.0.0"])]

    def test_a_new_shape_waits_for_a_reader(self, town, query, session, postgis_url):
        session.execute("TABLE scores")
        reshape(town)
        with ThreadPoolExecutor() as pool:
            done = pool.submit(loader.load, verify(town.publish().path), postgis_url, "public")
            wait_until(lambda: someone_waits(query))
            assert session.execute("SELECT max(id) FROM streets").fetchall() == [("c",)]
            session.commit()
            assert done.result().written
        assert query(SCORES) == NEW

    def test_but_not_for_ever(self, town, load, session, monkeypatch):
        monkeypatch.setattr(table_changes, "LOCK_TIMEOUT_SECONDS", 0)
        session.execute("TABLE scores")
        reshape(town)
        assert "kept in use" in load(status=2)

    def test_of_several_loads_at_once_one_does_the_work(self, package, postgis_url, query):
        with ThreadPoolExecutor() as pool:
            verified = verify(package)
            loads = [pool.submit(loader.load, verified, postgis_url, "new") for _ in range(4)]
        assert sorted(load.result().written for load in loads) == [False, False, False, True]
        assert query("SELECT count(*) FROM new.streets") == [(3,)]

    @pytest.mark.usefixtures("held_at_the_end")
    def test_a_load_that_the_server_ends_leaves_the_old_version(self, town, load, query):
        refresh(town)
        with ThreadPoolExecutor() as pool:
            failed = pool.submit(load, status=2)
            wait_until(lambda: someone_waits(query))
            query("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted")
        assert "terminating connection" in failed.result()
        assert query(SCORES) == OLD

    @pytest.mark.usefixtures("held_at_the_end")
    @pytest.mark.parametrize("edit", [refresh, reshape])
    def test_a_killed_load_leaves_the_old_version(
        self, town, load, query, session, postgis_url, edit
    ):
        edit(town)
        command = [Path(sys.executable).with_name("ridescore"), "load", town.publish().path]
        with subprocess.Popen([*command, "--database", postgis_url]) as process:
            try:
                wait_until(lambda: someone_waits(query))
            finally:
                process.kill()
        session.rollback()
        assert query(SCORES) == OLD
        load()
        assert query(SCORES) == NEW
