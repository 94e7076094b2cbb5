"""Any Definitions wired in one call: what is described, what is stopped, and what is recorded."""

from datetime import date, timedelta
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest
import yaml

from asset_checks import DescribedAssets
from ridescore import with_descriptions
from tests.projects.conftest import red

GOOD, BAD = [1, 2], [1, 99]
DAYS = [str(date(2026, 1, 1) + timedelta(n)) for n in range(8)]
daily = dg.DailyPartitionsDefinition(DAYS[0], end_date="2026-01-09")
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("descriptions").mkdir()
    Path("package.yaml").write_text("name: p\npublisher: P\nlicence: CC0-1.0")


@pytest.fixture
def launch():
    with dg.DagsterInstance.ephemeral() as instance:

        def run(defs, selection=None, partition=None, days=None):
            job = dg.define_asset_job("launched", selection)
            job = dg.Definitions.merge(defs, dg.Definitions(jobs=[job])).resolve_job_def("launched")
            ends = zip(("start", "end"), days or (), strict=False)
            return job.execute_in_process(
                QUIET,
                instance=instance,
                partition_key=partition,
                tags={f"dagster/asset_partition_range_{end}": day for end, day in ends},
                raise_on_error=False,
            )

        run.instance = instance
        yield run


def describe(name, *others, n=(), **fields):
    column = {"name": "n", "type": "int64", "description": "A number.", "range": [0, 9], **dict(n)}
    about = {"dataset": name, "title": name, "description": "Rows.", "key": ["n"], **fields}
    text = yaml.safe_dump(about | {"columns": [column, *others]})
    Path(f"descriptions/{name}.yaml").write_text(text)


def numbers(key, values=GOOD, **options):
    return dg.asset(key=key.split("/"), **options)(lambda: pd.DataFrame({"n": values}))


def wired(*assets, checks=(), **options):
    return with_descriptions(dg.Definitions(assets, asset_checks=checks), **options)


def made(result):
    events = result.get_asset_materialization_events()
    return sorted({event.asset_key.to_user_string() for event in events})


def observed(result):
    events = [
        e.event_specific_data.asset_observation for e in result.get_asset_observation_events()
    ]
    return {e.partition: {k: v.value for k, v in e.metadata.items()} for e in events}


def why_withheld(result):
    return result.failure_data_for_node("data_package").user_failure_data.description


@pytest.mark.parametrize(
    ("blocking", "values", "tolerate", "expected"),
    [
        (False, BAD, 0, ["a", "b"]),
        (True, GOOD, 0, ["a", "b"]),
        (True, BAD, 0, ["a"]),
        (True, BAD, 1, ["a", "b"]),
        (["a"], BAD, 0, ["a"]),
        (["b"], BAD, 0, ["a", "b"]),
    ],
)
def test_a_blocking_check_stops_what_is_downstream(launch, blocking, values, tolerate, expected):
    describe("a", n={"tolerate": tolerate} if tolerate else {})
    describe("b")
    result = launch(wired(numbers("a", values), numbers("b", deps=["a"]), blocking=blocking))
    assert (made(result), result.success) == (expected, "b" in expected)


@pytest.mark.parametrize(("values", "expected"), [(GOOD, ["a", "b", "c"]), (BAD, ["a", "c"])])
def test_a_blocking_check_stops_the_next_asset_of_the_same_step(launch, values, expected):
    specs = [dg.AssetSpec(key, deps=["a"] * (key == "b"), skippable=True) for key in "abc"]

    @dg.multi_asset(specs=specs, can_subset=True)
    def models(context):
        for key in sorted(context.selected_asset_keys):
            pd.DataFrame({"n": values}).to_csv(f"{key.path[0]}.csv", index=False)
            yield dg.MaterializeResult(asset_key=key)

    describe("a")
    schedule = dg.ScheduleDefinition(name="all", cron_schedule="@daily", target=models)
    given = dg.Definitions([models], schedules=[schedule])
    defs = with_descriptions(given, path="{name}.csv", blocking=True)
    assert made(launch(defs)) == expected
    assert made(launch(defs, ["b"])) == ["b"]


def test_a_reference_to_an_asset_downstream_is_checked_but_cannot_block(launch):
    describe("a", references=[{"columns": ["n"], "dataset": "b"}])
    describe("b")
    result = launch(wired(numbers("a"), numbers("b", [1], deps=["a"]), blocking=True))
    assert (made(result), list(red(result))) == (["a", "b"], [("a", "references", None)])


def test_blocking_must_name_described_assets():
    describe("sites")
    with pytest.raises(dg.DagsterInvalidDefinitionError, match=r"names site, .* 'sites'"):
        wired(numbers("sites"), blocking=["site"])


def own_check(verdict, name="zz_own", **options):
    return dg.asset_check(asset="a", name=name, **options)(lambda: dg.AssetCheckResult(**verdict))


def test_another_check_withholds_the_package_until_it_passes_or_the_data_is_new(launch):
    describe("a")
    verdict = {"passed": False}
    defs = wired(numbers("a"), checks=[own_check(verdict)], package="package.yaml")
    assert "a: the check zz_own failed" in why_withheld(launch(defs))
    assert "a: the check zz_own failed" in why_withheld(launch(defs, ["data_package"]))
    launch(defs, dg.AssetSelection.assets("a").without_checks())
    assert launch(defs, ["data_package"]).success
    launch(defs, dg.AssetSelection.checks_for_assets("a"))
    assert not launch(defs, ["data_package"]).success
    verdict["severity"] = dg.AssetCheckSeverity.WARN
    assert launch(defs).success


def test_a_check_that_crashed_withholds_the_package_until_it_gives_a_result(launch):
    describe("a")
    verdict = {}
    defs = wired(numbers("a"), checks=[own_check(verdict)], package="package.yaml")
    assert "a: the check zz_own failed" in why_withheld(launch(defs))
    assert not launch(defs, ["data_package"]).success
    verdict["passed"] = True
    launch(defs, dg.AssetSelection.checks_for_assets("a"))
    assert launch(defs, ["data_package"]).success


def test_an_asset_that_fails_before_its_own_check_leaves_the_earlier_data_fit(launch):
    describe("a")
    frames = [pd.DataFrame({"n": GOOD})]

    @dg.asset(check_specs=[dg.AssetCheckSpec("own", asset="a")])
    def a():
        yield dg.Output(frames.pop())
        yield dg.AssetCheckResult(passed=True)

    defs = wired(a, package="package.yaml")
    assert [launch(defs, [key]).success for key in ("a", "a", "data_package")] == [1, 0, 1]


def test_an_external_asset_with_no_place_is_not_said_to_need_materializing(launch):
    describe("a")
    said = why_withheld(launch(wired(dg.AssetSpec("a"), package="package.yaml")))
    assert ("external asset; say where" in said, "materialize" in said) == (True, False)


def test_another_checks_failure_in_one_partition_outlasts_a_pass_in_the_next(launch):
    describe("a", key=[])
    verdict, two = {"passed": False}, dg.StaticPartitionsDefinition(["x", "y"])
    defs = wired(
        numbers("a", partitions_def=two), checks=[own_check(verdict)], package="package.yaml"
    )
    launch(defs, ["a"], "x")
    verdict["passed"] = True
    launch(defs, ["a"], "y")
    assert "the check zz_own failed in x;" in why_withheld(launch(defs, ["data_package"]))
    launch(defs, ["a"], "x")
    assert launch(defs, ["data_package"]).success


def test_the_package_waits_for_a_slow_check_in_another_process(parks):
    Path("definitions.py").write_text(
        "import time\nimport dagster as dg\nfrom assets import sites\n"
        "from ridescore import with_descriptions\n\n"
        "@dg.asset_check(asset=sites)\ndef slow(context):\n"
        "    while not context.instance.get_run_step_stats(context.run.run_id, ['data_package']):\n"
        "        time.sleep(0.2)\n"
        "    time.sleep(8)\n    return dg.AssetCheckResult(passed=False)\n\n"
        "executor = dg.multiprocess_executor.configured({'max_concurrent': 2})\n"
        "defs = dg.Definitions([sites], asset_checks=[slow], executor=executor)\n"
        "defs = with_descriptions(defs, package='package.yaml')\n"
    )
    said = parks.run("dagster asset materialize -m definitions --select '*'", status=1)
    assert "sites: the check slow failed" in said


def test_the_commands_reach_an_asset_that_has_no_description_yet(parks):
    Path("definitions.py").write_text(
        "import dagster as dg\nfrom assets import sites\nfrom ridescore import with_descriptions\n"
        "defs = with_descriptions(dg.Definitions([sites]), 'new')\n"
    )
    parks.run("ridescore describe sites -m definitions --build")
    assert "name: site_id" in Path("new/sites.yaml").read_text()


class Days:
    """A daily asset whose rows are the day's number, and which counts what is loaded."""

    def __init__(self, **options):
        self.rows, self.loaded = {day: [n] for n, day in enumerate(DAYS)}, []

        @dg.asset(name="a", partitions_def=daily)
        def asset() -> None: ...

        after = dg.asset(name="b", deps=["a"])(lambda: None)
        self.defs = wired(asset, after, load=self.load, **options)

    def load(self, name, partition):
        self.loaded.append(partition)
        return pd.DataFrame({"n": self.rows[partition]})


def verdicts(result, check):
    found = result.get_asset_check_evaluations()
    return {each.partition: each.passed for each in found if each.check_name == check}


def test_a_run_over_five_days_reads_those_and_records_each(launch):
    describe("a")
    days = Days(blocking=True)
    days.rows[DAYS[2]] = [2, 99]
    del days.rows[DAYS[5]]
    result = launch(days.defs, days=(DAYS[1], DAYS[5]))
    assert sorted(set(days.loaded)) == DAYS[1:6]
    assert verdicts(result, "range") == {day: day not in (DAYS[2], DAYS[5]) for day in DAYS[1:6]}
    assert observed(result)[DAYS[2]]["dagster/partition_row_count"] == 2
    assert made(result) == ["a"]
    key = dg.AssetCheckKey(dg.AssetKey("a"), "range")
    stored = launch.instance.event_log_storage.get_asset_check_partition_info([key])
    assert {each.partition_key for each in stored if each.is_current} == {*DAYS[1:6]}


def test_a_key_is_compared_across_the_days_of_a_run(launch):
    describe("a")
    days = Days()
    days.rows[DAYS[2]] = [1]
    found = verdicts(launch(days.defs, ["a"], days=(DAYS[1], DAYS[3])), "key")
    assert found == {DAYS[1]: False, DAYS[2]: False, DAYS[3]: True}


def test_rows_are_counted_from_what_earlier_runs_recorded(launch):
    describe("a", rows=[0, 8])
    days = Days()
    launch(days.defs, ["a"], days=(DAYS[0], DAYS[-1]))
    days.rows[DAYS[0]], days.loaded = [0, 9], []
    assert verdicts(launch(days.defs, ["a"], DAYS[0]), "rows") == {DAYS[0]: False}
    assert days.loaded == [DAYS[0]]


def test_a_reference_turns_green_once_the_other_asset_has_the_row(launch):
    describe("a", key=[], references=[{"columns": ["n"], "dataset": "b"}])
    describe("b")
    known, two = [1], dg.StaticPartitionsDefinition(["x", "y"])
    defs = wired(numbers("a", partitions_def=two), numbers("b", known))
    launch(defs, ["b"])
    assert list(red(launch(defs, ["a"], "x"))) == [("a", "references", "x")]
    assert "x" not in verdicts(launch(defs, ["b"]), "references")
    known.append(2)
    assert verdicts(launch(defs, ["b"]), "references")["x"]


def test_each_new_rule_is_a_check_and_one_added_since_loading_is_not_lost(launch):
    text = {"name": "t", "type": "string", "description": "Text."}
    asset = dg.asset(name="a")(lambda: pd.DataFrame({"n": GOOD, "t": ["x", "x"]}))
    describe("a", text)
    before = wired(asset)
    rule = {"name": "is_one", "description": "It is one.", "sql": "n = 1"}
    describe("a", text | {"pattern": "y", "length": [2, 2], "unique": True}, rules=[rule])
    assert {name for _, name, _ in red(launch(wired(asset)))} == {
        "pattern",
        "length",
        "unique",
        "is_one",
    }
    [(check, why)] = red(launch(before)).items()
    assert (check[1], len(why.splitlines())) == ("columns", 4)


def test_all_else_stays_and_an_asset_with_no_description_is_left_alone(launch):
    @dg.multi_asset(outs={"a": dg.AssetOut(metadata={"expected rows": 5}), "b": dg.AssetOut()})
    def both():
        return pd.DataFrame({"n": GOOD}), "no table"

    eager = dg.AutomationCondition.eager()

    @dg.asset(automation_condition=eager)
    def c():
        return dg.MaterializeResult(value=pd.DataFrame({"n": BAD}))

    describe("a", rows=[1, None])
    describe("c")
    job = dg.define_asset_job("mine", [both])
    given = dg.Definitions(
        [both, dg.AssetSpec("outside"), own_check({"passed": True}, "key")],
        jobs=[job],
        schedules=[dg.ScheduleDefinition(job=job, cron_schedule="@daily")],
        sensors=[dg.sensor(name="arrivals", target=c)(lambda: None)],
    )
    defs = with_descriptions(given, package="package.yaml", automation_condition=eager, watch=True)
    graph = defs.resolve_asset_graph()
    a, b, c, package = (graph.get(dg.AssetKey(key)) for key in ("a", "b", "c", "data_package"))
    assert a.metadata["expected rows"] != 5
    assert {"key", "description_key"} < {check.name for check in a.check_keys}
    assert (b.check_keys, b.description) == (set(), None)
    assert c.automation_condition == package.automation_condition == eager
    assert package.parent_keys == {a.key, c.key}
    assert defs.resolve_schedule_def("mine_schedule").job_name == "mine"
    assert defs.resolve_job_def("weekly_drift")
    sensed = defs.resolve_job_def(defs.resolve_sensor_def("arrivals").job_name)
    assert list(red(sensed.execute_in_process(QUIET))) == [("c", "range", None)]
    assert red(launch(defs, ["a", "b"])) == {}
    assert {"a", "b", "c", "outside"} <= DescribedAssets.find_in(defs).keys()


def test_a_description_says_which_of_two_keys_that_end_alike_is_its_own(launch):
    assets = numbers("mart/a"), numbers("staging/a", BAD)
    assert launch(wired(*assets)).get_asset_check_evaluations() == []
    describe("a")
    with pytest.raises(dg.DagsterInvalidDefinitionError, match="`asset: mart/a`"):
        wired(*assets)
    describe("a", asset="marts/a")
    with pytest.raises(dg.DagsterInvalidDefinitionError, match="no asset has the key marts/a"):
        wired(*assets)
    describe("a", asset="mart/a")
    assert red(launch(wired(*assets))) == {}
    describe("staging_a", asset="staging/a")
    assert list(red(launch(wired(*assets)))) == [("a", "range", None)]


def test_a_guessed_encoding_is_reported_without_the_words_of_private_data(launch):
    describe("a", {"name": "who", "type": "string", "description": "A name.", "tags": ["pii"]})
    Path("a.csv").write_bytes("n,who\n1,Hélène\n".encode("cp1252"))
    said = why_withheld(launch(wired(numbers("a"), path="a.csv", package="package.yaml")))
    assert ("is not UTF-8" in said, "gives" in said) == (True, False)


def test_a_preview_has_the_row_count_and_no_pii(launch):
    frame = pd.DataFrame({"n": range(7), "mail": "ann@example.org", "renamed": "ann"})
    mail = {"name": "mail", "type": "string", "description": "Mail.", "tags": ["pii"]}
    describe("a", mail | {"pattern": "x", "unique": True}, key=["n", "mail"])
    result = launch(wired(dg.asset(name="a")(lambda: frame)))
    assert observed(result)[None]["dagster/row_count"] == 7
    assert observed(result)[None]["preview"].splitlines()[2:] == [f"| {n} |" for n in range(5)]
    assert ("a", "pattern", None) in red(result)
    assert "ann@" not in str(launch.instance.all_logs(result.run_id))
