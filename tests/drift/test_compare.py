"""`ridescore drift compare`."""

import json
from pathlib import Path

import pytest

from tests.drift.tables import streets

BASE = streets(80)


@pytest.fixture
def compare(ridescore):
    BASE.to_csv("before.csv", index=False)
    return lambda after, *options: ridescore("drift", "compare", "before.csv", after, *options)


def test_unexplained_drift_exits_with_1_and_is_named(compare):
    BASE.rename(columns={"width": "feet"}).to_csv("after.csv", index=False)
    result = compare("after.csv")
    assert result.exit_code == 1
    assert result.stdout.startswith("Unexplained: rename\n  renamed 'width' to 'feet'")


def test_json_holds_the_verdict_and_the_whole_diff(compare):
    after = BASE.rename(columns={"width": "feet"}).assign(share=BASE.share * 100)
    after.to_csv("after.csv", index=False)
    document = json.loads(compare("after.csv", "--json").stdout)
    assert (document["verdict"], document["exonerated_by"]) == ("unexplained", None)
    assert document["change_classes"] == ["rename", "semantic"]
    assert document["diff"]["renamed_candidates"] == [
        {"from": "width", "to": "feet", "similarity": 1}
    ]
    (shift,) = document["diff"]["value_shifts"]
    assert (shift["column"], shift["kind"], shift["factor"]) == ("share", "unit", 100)


def test_the_same_table_saved_another_way_is_no_change(compare):
    BASE.to_csv("excel.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")
    BASE.to_parquet("after.parquet")
    assert [compare(name).exit_code for name in ("excel.csv", "after.parquet")] == [0, 0]


def test_another_layout_does_not_clear_a_real_change(compare):
    Path("after.csv").write_text("Streets\n\n" + BASE.drop(columns="speed").to_csv(index=False))
    assert json.loads(compare("after.csv", "--json").stdout)["change_classes"] == ["removal"]


def test_a_missing_file_exits_with_2_and_is_named(compare):
    result = compare("nowhere.csv")
    assert result.exit_code == 2 and "nowhere.csv" in result.stderr


@pytest.mark.parametrize(
    ("case", "after", "words"),
    [
        ("one-group-changes", "cents.csv", "were multiplied by one factor, 100"),
        ("one-group-changes", "gone.csv", "rows, now none"),
        ("time-zone-lost", "after.parquet", "moved by one and the same time: 9"),
    ],
)
def test_damage_to_one_group_or_to_a_time_zone(shared_data, ridescore, case, after, words):
    file = shared_data / "field-cases-2" / case / after
    result = ridescore("drift", "compare", str(file.with_stem("before")), str(file))
    assert result.exit_code == 1 and words in result.stdout
