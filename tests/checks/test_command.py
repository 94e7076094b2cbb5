import json
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import geopandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely

from ridescore_core.formatting import printable
from ridescore_core.markdown import markdown_table, markdown_text

SCORE = {"type": "float64", "range": [0, 100]}


class TestReport:
    def test_a_changed_shape_is_listed_with_the_command_that_mends_it(self, describe, ridescore):
        describe("roads", {"slow_street": "bool"})
        Path("my roads.csv").write_text("parking_setback\n3\n")
        result = ridescore("check", "roads", "--data", "my roads.csv")
        assert result.exit_code == 1
        assert result.stdout.splitlines() == [
            "roads: data and description disagree",
            "  + parking_setback int64 (in the data, not in the description)",
            "  - slow_street (in the description, not in the data)",
            "run: ridescore describe roads --data 'my roads.csv'",
        ]

    def test_describe_is_not_offered_for_a_bad_run(self, describe, ridescore):
        describe("t", {"id": "string", "score": SCORE}, key=["id"])
        Path("t.csv").write_text("id,score\nb\x1b[2J,1\nb\x1b[2J,140\n")
        assert ridescore("check", "t", "--data", "t.csv").stdout.splitlines()[1:] == [
            "  ! id: 2 rows share 1 duplicate key",
            "      row 2, id 'b\\x1b[2J'",
            "  ! score: 1 row with a value outside the range [0, 100]",
            "      row 2, id 'b\\x1b[2J': 140.0",
            "correct the data or the description (key, range), then",
            "run: ridescore check t --data t.csv",
        ]

    def test_a_missing_file_cannot_be_checked(self, describe, ridescore):
        describe("t", {"a": "bool"})
        assert ridescore("check", "t", "--data", "none.csv").exit_code == 2
        unbuilt = ridescore("check", "crashes")
        assert (unbuilt.exit_code, "run: ridescore build" in unbuilt.stderr) == (2, True)

    def test_a_missing_description_says_what_to_run(self, describe, ridescore):
        Path("t.csv").write_text("a\n1\n")
        result = ridescore("check", "t", "--data", "t.csv")
        assert result.exit_code == 1
        assert "run: ridescore describe t --data t.csv" in result.stderr


class TestFormatsWithoutExactTypes:
    def test_one_bad_value_hides_no_other_finding(self, check):
        Path("t.csv").write_text("id,speed\na,25\nb,fast\nc,140\nd,\nd,2.7\n")
        speed = {"type": "int16", "nullable": False, "range": [0, 70]}
        found = check("t.csv", {"id": "string", "speed": speed}, key=["id"])
        assert [(f["check"], [e["value"] for e in f["examples"]]) for f in found] == [
            ("types", ["fast", "2.7"]),
            ("key", ["d"]),
            ("nulls", [None]),
            ("range", [140]),
        ]

    @pytest.mark.parametrize("suffix", ["parquet", "geojson", "gpkg", "csv"])
    def test_one_description_holds_in_every_format_with_no_heavy_import(self, describe, suffix):
        rows = {
            "id": ["0042", "7"],
            "at": [datetime(2024, 1, 31, 7, 30)] * 2,
            "score": [1.0, 140.0],
        }
        frame = geopandas.GeoDataFrame(rows, geometry=shapely.points([[0, 0]] * 2), crs=4326)
        write = {"parquet": frame.to_parquet, "csv": lambda path: frame.to_csv(path, index=False)}
        write.get(suffix, frame.to_file)(f"t.{suffix}")
        geometry = {"column": "geometry", "type": "Point", "crs": "EPSG:4326"}
        columns = {"id": "string", "at": "timestamp", "score": SCORE}
        references = [{"columns": ["at"], "dataset": "t"}]
        describe("t", columns, key=["at"], geometry=geometry, references=references)

        command = [Path(sys.executable).with_name("ridescore"), "check", "t", "--json"]
        run = subprocess.run(
            [*command, "--data", f"t.{suffix}"],
            env=os.environ | {"PYTHONVERBOSE": "1"},
            capture_output=True,
            text=True,
        )
        assert [f["check"] for f in json.loads(run.stdout)["findings"]] == ["key", "range"]
        assert "import 'pandera'" in run.stderr
        heavy = ["dagster", *["geopandas"] * (suffix != "gpkg")]  # pyogrio loads it
        assert not [n for n in heavy if f"import '{n}'" in run.stderr]


def test_a_damaged_page_fails_even_in_a_column_with_no_rule(describe, ridescore):
    pq.write_table(pa.table({"a": [f"text {n}" for n in range(5000)]}), "t.parquet")
    with Path("t.parquet").open("r+b") as file:
        file.seek(4)
        file.write(b"\xff" * 200)
    describe("t", {"a": "string"})
    result = ridescore("check", "t", "--data", "t.parquet")
    assert result.exit_code == 1
    assert "t.parquet cannot be read: it is damaged" in result.stderr


class TestOtherPeoplesText:
    def test_control_characters_are_spelled_out(self):
        assert printable("\U0001f469\u200d\U0001f527") == "\U0001f469\u200d\U0001f527"
        assert printable("é\x1b[2J\n\u202e") == r"é\x1b[2J\n\u202e"

    def test_markdown_has_nothing_to_act_on(self):
        text = "- ![x](http://a) <b> *a* _b_ `c` snake_case"
        assert markdown_text(text) == r"\- \!\[x\](http\://a) \<b\> \*a\* \_b\_ \`c\` snake_case"

    def test_a_range_and_a_lone_sign_need_no_backslash_unless_they_would_make_a_link(self):
        assert markdown_text("A & B < 3, in [-1.5, null]") == "A & B < 3, in [-1.5, null]"
        assert markdown_text("[1, 2](x) &amp;") == r"\[1, 2\](x) \&amp;"

    def test_a_cell_stays_in_its_column_and_row(self):
        table = markdown_table(["a", "b"], [["x|y\nz", None]])
        assert table.splitlines() == ["| a | b |", "| --- | --- |", r"| x\|y\\nz |  |"]


def test_a_name_that_no_stage_builds_is_not_sent_to_build(ridescore):
    result = ridescore("check", "crashs")
    assert result.exit_code == 2
    assert "no stage builds crashs: the datasets are crashes," in result.stderr
