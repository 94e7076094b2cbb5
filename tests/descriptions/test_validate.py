import subprocess
import sys

import pytest

GOOD = """\
dataset: roads
title: Roads
description: One row per block.
key: [id]
geometry: {column: shape, type: [LineString, MultiLineString], crs: EPSG:26985}
references:
  - {columns: [parent], dataset: roads}
columns:
  - name: id
    type: int64
    description: The block.
  - name: parent
    type: int32
    description: The block that it was split from.
    range: [0, 100]
  - name: surface
    type: string
    description: What it is paved with.
    values: {paved: Asphalt., gravel: Stone.}
"""

FAULTS = [
    ("title: Roads", "title: TODO", "2:8: title: still holds TODO"),
    ("[0, 100]", "TODO", "15:12: parent.range: still holds TODO"),
    ("Stone.", "TODO", "19:39: surface.values.gravel: still holds TODO"),
    ("    description: The block.\n", "", "9:5: id.description: missing prose"),
    ("title: Roads", "title: ' '", "2:8: title: missing prose"),
    ("range:", "rnage:", "15:5: parent.rnage: unknown field; did you mean 'range'?"),
    ("range: [0, 100]", "units:", "15:5: parent.units: unknown field; did you mean 'unit'?"),
    ("string", "strng", "17:11: surface.type: unknown type 'strng'; did you mean 'string'?"),
    ("int32", "double", "13:11: parent.type: unknown type 'double'; did you mean 'float64'?"),
    ("[LineString,", "[Line,", "5:34: geometry.type: unknown type 'Line'"),
    ("gravel", "paved", "19:31: repeated key 'paved', first on line 19"),
    ("name: surface", "name: parent", "16:11: parent.name: repeated column 'parent'"),
    ("key: [id]", "key: [idd]", "4:7: key: 'idd' names no column; did you mean 'id'?"),
    ("type: int64", "type: int64\n    removed: true", "4:7: key: 'id' is marked removed"),
    ("[parent]", "[x]", "7:16: references.columns: 'x' names no column"),
    ("dataset: roads}", "dataset: road}", "7:34: references.dataset: 'road' names no described"),
    ("[parent]", "[parent, id]", "7:15: references.columns: ['parent', 'id'] cannot match"),
    ("[parent]", "[surface]", "7:16: references.columns: 'surface' is string, but 'id' in"),
    ("[0, 100]", "[100, 0]", "15:12: parent.range: [100, 0] is reversed"),
    ("[0, 100]", "[0,5, 100]", "15:12: parent.range: expected two ends"),
    ("[0, 100]", "[0, nan]", "15:12: parent.range: 'nan' is not a number"),
    ("type: string", "type: string\n    range: [0, 1]", "18:12: surface.range: only a numeric"),
    ("range: [0, 100]", "values: {x: X.}", "15:17: parent.values.x: 'x' is not a value of type"),
    ("range: [0, 100]", "values: {1: A, 01: B}", "15:24: parent.values.01: repeats the value '1'"),
    ("EPSG:26985", "EPSG:99999", "5:69: geometry.crs: unknown CRS 'EPSG:99999'"),
    ("EPSG:26985", "foo", "5:69: geometry.crs: unknown CRS 'foo'"),
    ("dataset: roads\n", "dataset: lanes\n", "1:10: dataset: 'lanes' differs from the file's name"),
    ("    type: int64\n", "", "9:5: id.type: missing"),
    ("The block.", "Note: the block.", "11:22: not valid YAML"),
    ("    type: int64", "\ttype: int64", "10:1: not valid YAML"),
    ("range: [0, 100]", "values: {3000000000: A}", "15:26: parent.values.3000000000: '3000"),
    ("Roads", "!!python/name:os.system", "2:8: the YAML tag"),
    ("Roads", "Ro\x1bads", "2:10: holds the control character U+001B"),
    ("Stone.}\n", "Stone.}\n---\na: b", "21:1: a second YAML document"),
]


def test_a_complete_description_is_valid(ridescore, write):
    write(GOOD)
    assert ridescore("describe", "--validate").exit_code == 0


def test_the_shipped_descriptions_are_valid(ridescore):
    result = ridescore("describe", "--validate")
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(("old", "new", "message"), FAULTS, ids=[f[2] for f in FAULTS])
def test_a_problem_is_reported_with_file_line_and_column(ridescore, write, old, new, message):
    write(GOOD.replace(old, new).encode())
    result = ridescore("describe", "--validate")
    assert result.exit_code == 1
    assert f"descriptions/roads.yaml:{message}" in result.stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"```yaml\n{GOOD}```\n", "code fence"),
        (GOOD.replace("dataset: ", "dataset:\xa0"), "no-break space"),
        (GOOD.replace("type: int64", "type:int64"), "space after the colon"),
        (GOOD.replace("    type: int64", "\ttype: int64"), "not tabs"),
    ],
    ids=range(4),
)
def test_a_common_slip_is_named(ridescore, write, text, cause):
    write(text.encode())
    assert cause in ridescore("describe", "--validate").stdout


def test_every_problem_in_every_file_is_reported_at_once(ridescore, write):
    faulty = GOOD.replace("Roads", "TODO").replace("string", "strng").replace("[id]", "[id, x]")
    write(faulty.replace("[0, 100]", "[1, 0]"))
    write("- not fields", name="lanes")
    lines = ridescore("describe", "--validate").stdout.splitlines()
    assert [line.split(": ")[0].removeprefix("descriptions/") for line in lines] == [
        "lanes.yaml:1:1",
        *(f"roads.yaml:{at}" for at in ["2:8", "4:11", "7:15", "15:12", "17:11"]),
    ]


@pytest.mark.parametrize(
    "text",
    ["", "columns: 3", "columns: [a, [b], {name: [c], type: {d: e}}]", "{[a]: b}", "key: {}"],
)
def test_a_file_of_any_shape_gets_a_message(ridescore, write, text):
    write(text)
    result = ridescore("describe", "--validate")
    assert (result.exit_code, result.stdout[:26]) == (1, "descriptions/roads.yaml:1:")


def test_a_file_that_would_never_be_read_is_a_problem(ridescore, folder):
    (folder / "roads.yml").write_text(GOOD)
    assert "rename it to roads.yaml" in ridescore("describe", "--validate").stdout


def test_a_folder_with_no_descriptions_is_not_called_valid(ridescore, folder):
    assert ridescore("describe", "--validate").exit_code == 2


def test_a_projects_own_folder_is_not_overlooked(ridescore, write, monkeypatch):
    write("dataset: [")
    monkeypatch.delenv("RIDESCORE_DESCRIPTIONS")
    result = ridescore("describe", "--validate")
    assert result.exit_code == 1
    assert "roads.yaml:" in result.stdout


def test_it_loads_no_data_library():
    script = (
        "import sys; from ridescore.cli import main;"
        "main(['describe', '--validate'], standalone_mode=False);"
        "print({'dagster', 'pandas', 'pyarrow', 'numpy', 'pandera'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines()[-1] == "set()"
