"""Another project's assets, with their descriptions' metadata and checks."""

from pathlib import Path

import dagster as dg
import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pytest

from asset_checks import DescribedAssets, step_failures
from asset_checks.code_location import load_definitions
from asset_checks.dagster_checks import description_checks
from asset_checks.dagster_metadata import described
from table_io import open_table
from tests.projects.conftest import MONTHS, hints, red, rows

JANUARY, FEBRUARY = (f"survey/inspections-{month}.csv" for month in MONTHS)
WIRING = 'descriptions="descriptions"'


def returning(parks, module, read):
    text = Path("assets.py").read_text().replace(" -> pd.DataFrame", "")
    Path("assets.py").write_text(f"import {module}\n" + text.replace("pd.read_csv", read))


def writing_files(parks, wiring):
    text = Path("assets.py").read_text().replace("pd.DataFrame", "None")
    Path("assets.py").write_text(text.replace("return ", ""))
    parks.edit("definitions.py", WIRING, f"{WIRING}, {wiring}")


@pytest.mark.parametrize(
    ("module", "read"),
    [
        ("pandas", "pandas.read_csv"),
        ("polars", "polars.read_csv"),
        ("pyarrow.csv", "pyarrow.csv.read_csv"),
    ],
)
def test_each_kind_of_frame_is_checked_and_published(parks, module, read):
    returning(parks, module, read)
    assert parks.build() == {}
    assert rows(parks.publish()) == {"sites": 6, "inspections": 24}
    parks.edit("survey/sites.csv", "12.5", "900.5")
    assert list(parks.build()) == [("sites", "range", None)]
    assert "outside the range [0, 500]" in parks.publish()


POLARS = {
    "categorical": ("pl.col('name').cast(pl.Categorical)", "string"),
    "enum": ("pl.lit('a').cast(pl.Enum(['a', 'b']))", "string"),
    "list": ("pl.col('name').str.split(' ')", "json"),
    "struct": ("pl.struct('name', kind=pl.col('name').cast(pl.Categorical))", "json"),
    "decimal": ("pl.lit('1.25').cast(pl.Decimal(9, 2))", "decimal"),
    "time": ("pl.time(7, 30)", "time"),
    "byte": ("pl.lit(200, pl.UInt8)", "int16"),
    "nothing": ("pl.lit(None)", "string"),
}


def test_each_type_of_polars_is_checked_and_published(parks):
    added = ", ".join(f"{name}={value}" for name, (value, _) in POLARS.items())
    read = 'pd.read_csv("survey/sites.csv")'
    parks.edit("assets.py", read, f"pl.from_pandas({read}).with_columns({added})")
    returning(parks, "polars as pl", "pd.read_csv")
    columns = "".join(
        f"\n  - {{name: {name}, type: {kind}, description: Added., nullable: true}}"
        for name, (_, kind) in POLARS.items()
    )
    parks.edit("descriptions/sites.yaml", "columns:", f"columns:{columns}")
    assert parks.build() == {}
    assert rows(parks.publish())["sites"] == 6
    first = open_table("packages/1.0.0/data/sites.parquet").read().to_pylist()[0]
    assert (first["categorical"], first["enum"], first["byte"]) == (first["name"], "a", 200)


@pytest.mark.parametrize(
    "wiring",
    [
        'path="survey/{name}-{partition}.csv"',
        'load=lambda name, partition: f"survey/{name}-{partition}.csv".replace("-None", "")',
    ],
)
def test_files_get_one_verdict_from_dagster_and_from_the_command(parks, wiring):
    writing_files(parks, wiring)
    Path("survey/sites.csv").write_text(
        Path("survey/sites.csv").read_text().replace("0.", "").replace(".", "")
    )
    assert parks.build() == {}  # whole numbers, in a column described as float64
    assert "agree" in parks.run("ridescore check sites -m definitions")
    assert parks.publish()["resources"][0]["schema"]["fields"][2]["ridescore:type"] == "float64"


def test_a_geoframe_is_published_as_geoparquet_and_mapped(parks):
    points = "geometry=gpd.points_from_xy(range(6), range(6)), crs=4326"
    read = 'pd.read_csv("survey/sites.csv")'
    parks.edit("assets.py", read, f"gpd.GeoDataFrame({read}, {points})")
    parks.edit("assets.py", "import pandas", "import geopandas as gpd\nimport pandas")
    geometry = "geometry: {column: geometry, type: Point, crs: EPSG:4326}"
    parks.edit("descriptions/sites.yaml", "columns:", f"{geometry}\ncolumns:")
    parks.edit("package.yaml", "sources:", "map: {dataset: inspections, colour: species}\nsources:")
    assert parks.build() == {}
    parks.publish()
    sites = gpd.read_parquet("packages/1.0.0/data/sites.parquet")
    assert (sites.crs, sites.geometry[5].wkt) == ("EPSG:4326", "POINT (5 5)")
    assert open_table(pa.table(open_table(sites))).geometry == {"geometry": "EPSG:4326"}
    assert "Map of Inspections" in Path("packages/1.0.0/index.html").read_text()


def test_own_metadata_groups_and_prefixes_stay_and_a_reference_waits_across_prefixes(parks):
    own = 'key_prefix="land", metadata={"team": "north"}, description="From the survey."'
    parks.edit("assets.py", 'group_name="parks")', f'group_name="parks", {own})')
    parks.edit("assets.py", "partitions_def=", 'key_prefix=["field", "work"], partitions_def=')
    definitions = load_definitions("definitions")
    sites = definitions.resolve_assets_def(["land", "sites"]).get_asset_spec()
    assert (sites.group_name, sites.metadata["team"]) == ("parks", "north")
    assert sites.metadata["dagster/column_schema"].columns[2].tags == {"unit": "ha"}
    assert "One row per park" in sites.description
    assert "From the survey." in sites.description

    assets = dg.AssetSelection.groups("parks")
    steps = [event.step_key for event in parks.launch(assets, MONTHS[0]).all_events]
    assert steps.index("field__work__inspections_checks") > steps.index("land__sites")
    assert parks.build("land/sites", "field/work/inspections") == {}


def test_a_bad_january_is_not_hidden_by_a_good_february(parks):
    parks.edit(JANUARY, "101,", "101,X")
    assert list(parks.build()) == [("inspections", "references", "2026-01")]
    assert "not a key of sites, in 2026-01" in parks.publish()
    assert not list(Path().glob("packages/*"))


def test_a_key_must_hold_across_partitions(parks):
    parks.edit(FEBRUARY, "201,", "101,")
    assert parks.build() == {}
    withheld = parks.publish()
    assert "2 rows share 1 duplicate key across partitions" in withheld
    lines = [line for line in withheld.splitlines() if "101" in line]
    assert [
        (month in line, "row 1," in line) for month, line in zip(MONTHS, lines, strict=True)
    ] == [(True, True)] * 2


def test_text_among_a_frames_numbers_is_named_by_its_row_beside_a_number_out_of_range(parks):
    parks.edit(JANUARY, "lime,8.8", "lime,6.8m")
    parks.edit(JANUARY, "plane,12.1", "plane,158")
    parks.launch("sites")
    result = parks.launch("inspections", MONTHS[0])
    assert result.success, step_failures(result)
    results = result.get_asset_check_evaluations()
    found = {
        each.check_name: each.metadata["findings"].value for each in results if not each.passed
    }
    assert list(found) == ["types", "range"]
    assert ("row 1," in found["types"], "6.8m" in found["types"]) == (True, True)
    assert ("row 2," in found["range"], "158" in found["range"]) == (True, True)

    parks.launch("inspections", MONTHS[1])
    [advice] = hints(parks.publish())
    said = parks.run(advice, status=1)
    assert ("'6.8m'" in said, "158.0" in said) == (True, True)


def test_a_row_that_breaks_two_rules_is_one_offending_row(parks):
    parks.edit("descriptions/inspections.yaml", "form.", "form.\n    range: [103, 999]")
    parks.edit(JANUARY, "lime,8.8", "lime,88")  # in form 101
    parks.edit(JANUARY, "oak,15.8", "oak,158")
    parks.launch("sites")
    results = parks.launch("inspections", MONTHS[0]).get_asset_check_evaluations()
    [failed] = [each for each in results if not each.passed]
    assert failed.description.count("2 rows") == 2
    assert failed.metadata["offending rows"].value == 3


def test_missing_data_fails_the_checks_and_the_hints_lead_to_a_package(parks):
    failed = red(parks.launch(dg.AssetSelection.checks_for_assets("sites")))
    assert len(failed) == 8
    assert all(why.startswith("sites has no data: it has not been mat") for why in failed.values())
    parks.launch("inspections", MONTHS[0])
    withheld = parks.publish()
    assert "inspections has no data for the partition 2026-02" in withheld
    for hint in hints(withheld):
        parks.run(hint)  # under the multiprocess executor
    assert parks.publish()["version"] == "1.0.0"


def test_a_parameter_of_load_keeps_its_own_default(parks):
    load = 'lambda name, folder="survey": f"{folder}/{name}.csv"'
    parks.edit("definitions.py", WIRING, f"{WIRING}, load={load}")
    result = parks.launch("sites")
    assert (len(result.get_asset_check_evaluations()), red(result)) == (8, {})


def test_an_asset_that_returns_nothing_is_told_how_to_name_its_file(parks):
    writing_files(parks, "")
    assert "with path=, load= or database=" in parks.build()["sites", "columns", None]


def test_the_authors_loop_follows_its_hints(parks):
    Path("descriptions/inspections.yaml").unlink()
    [hint] = hints(parks.build()["inspections", "columns", MONTHS[0]])
    assert hint == "ridescore describe inspections"
    [hint] = hints(parks.run(hint))
    assert "title: still holds TODO" in parks.run(hint, status=1)
    assert parks.publish()["version"] == "draft"


def test_with_no_dagster_home_the_loop_builds_what_it_reads(parks, monkeypatch):
    monkeypatch.delenv("DAGSTER_HOME")
    parks.edit("descriptions/sites.yaml", "name: area", "name: size")
    [hint] = hints(parks.run("ridescore check sites -m definitions.py", status=2))
    [hint] = hints(parks.run(hint, status=1))
    assert "+ area float64" in parks.run(hint)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"path": "{name}.csv"}, "needs {partition}"), ({"path": {"y": "y.csv"}}, "no asset here")],
)
def test_wiring_that_cannot_work_is_refused(options, message):
    asset = dg.AssetSpec("x", partitions_def=dg.StaticPartitionsDefinition(["a"]))
    with pytest.raises(dg.DagsterInvalidDefinitionError, match=message):
        DescribedAssets([asset], **options)


@pytest.mark.parametrize(("area", "failing"), [(12, []), (900, [("sites", "range", None)])])
def test_one_asset_can_be_given_metadata_and_checks_on_its_own(parks, area, failing):
    path = Path("descriptions/sites.yaml")

    @dg.asset(**described(path))
    def sites() -> None:
        frame = pd.DataFrame({"site_id": ["a"], "name": ["Mill"], "area": [area]})
        frame.to_csv("sites.csv", index=False)

    checks = description_checks("sites", path, lambda _, name: open_table(Path(f"{name}.csv")))
    assert list(red(dg.materialize([sites, checks]))) == failing


def test_its_own_assets_are_watched(parks):
    parks.edit("definitions.py", ', watch="watch.yaml"', "")
    parks.build()
    parks.run("dagster job execute -m definitions -j weekly_drift")
    parks.edit("survey/sites.csv", "name", "title")
    parks.launch("sites")
    assert "assets/sites: rename" in parks.run("ridescore drift run -m definitions")
    assert "assets/sites: rename" in parks.run("ridescore drift report")


def test_load_may_take_the_name_only_by_position(parks):
    frames = {"sites": pd.read_csv("survey/sites.csv")}
    data = DescribedAssets([dg.AssetSpec("sites")], load=frames.get)
    job = data.definitions().resolve_implicit_global_asset_job_def()
    result = job.execute_in_process()
    assert (len(result.get_asset_check_evaluations()), red(result)) == (8, {})


@pytest.mark.parametrize("name", ["key", "checks"])
@pytest.mark.parametrize("inline", [True, False])
def test_a_users_check_keeps_its_name_and_both_checks_run(parks, name, inline):
    twice = pd.concat([pd.read_csv("survey/sites.csv")] * 2)

    @dg.asset(check_specs=[dg.AssetCheckSpec(name, asset="sites")] if inline else None)
    def sites():
        yield dg.Output(twice)
        if inline:
            yield dg.AssetCheckResult(passed=True)

    @dg.asset_check(asset=sites, name=name)
    def own():
        return dg.AssetCheckResult(passed=True)

    definitions = DescribedAssets([sites] if inline else [sites, own]).definitions()
    result = definitions.resolve_implicit_global_asset_job_def().execute_in_process()
    passed = {each.check_name: each.passed for each in result.get_asset_check_evaluations()}
    assert (len(passed), passed[name]) == (9, True)
    assert list(red(result)) == [("sites", "description_key" if name == "key" else "key", None)]


def test_an_external_asset_is_read_through_its_io_manager(parks):
    class Survey(dg.IOManager):
        def handle_output(self, context, obj): ...

        def load_input(self, context):
            return pd.read_csv("survey/sites.csv")

    data = DescribedAssets([dg.AssetSpec("sites").with_io_manager_key("survey")])
    resources = dg.Definitions(resources={"survey": Survey()})
    definitions = dg.Definitions.merge(data.definitions(), resources)
    result = definitions.resolve_implicit_global_asset_job_def().execute_in_process()
    assert (len(result.get_asset_check_evaluations()), red(result)) == (8, {})
