import pytest

from descriptions.document import Document
from descriptions.files import description_path, read_description
from descriptions.problems import DescriptionError
from descriptions.yaml_io.syntax import MAX_DEPTH, MAX_SIZE

ROADS = """\
dataset: roads
title: Straßen – 30 €
description: >
  One row per block,
  on two lines.
key: [id]
geometry:
  column: shape
  type: LineString
  crs: EPSG:4326
columns:
- name: id
  type: string
  nullable: false
  description: The block.
- name: speed
  type: int16
  unit: km/h
  description: The limit.
"""  # noqa: RUF001


def column(write, fields):
    text = f"dataset: roads\ntitle: T\ndescription: D\ncolumns:\n  - {{{fields}}}\n"
    return read_description(write(text))


class TestWhatAFileSays:
    def test_a_column_is_nullable_unless_it_says_otherwise(self, write):
        assert [c.nullable for c in read_description(write(ROADS)).columns] == [False, True]

    def test_the_geometry_column_is_expected_without_an_entry(self, write):
        expected = read_description(write(ROADS)).expected_columns
        assert [(c.name, c.type) for c in expected][-1] == ("shape", "geometry")

    @pytest.mark.parametrize("name", ["No", "Yes", "010", "1.10", "null", "~", "07:30", "1e3"])
    def test_names_and_category_values_stay_as_typed(self, write, name):
        read = column(write, f"name: {name}, type: string, values: {{{name}: Off}}").columns[0]
        assert (read.name, read.values) == (name, {name: "Off"})

    @pytest.mark.parametrize(
        ("kind", "values", "permitted"),
        [("int16", "1: a, 010: b", (1, 10)), ("bool", "true: a, No: b", (True, False))],
    )
    def test_values_take_their_columns_type(self, write, kind, values, permitted):
        read = column(write, f"name: a, type: {kind}, values: {{{values}}}")
        assert read.columns[0].permitted == permitted

    @pytest.mark.parametrize(
        ("text", "bounds"),
        [
            ("[0, 100]", (0, 100)),
            ("[-0.5, null]", (-0.5, None)),
            ("[~, 1e3]", (None, 1000)),
            ("[010, 9007199254740993]", (10, 9007199254740993)),
            ("TODO", None),
            ("[0, TODO]", None),
        ],
    )
    def test_a_range_is_enforced_once_it_is_written(self, write, text, bounds):
        assert column(write, f"name: a, type: int64, range: {text}").columns[0].bounds == bounds

    def test_anchors_and_merge_keys_are_followed(self, write):
        text = "dataset: roads\ncolumns:\n- &a {name: a, type: int16, unit: m}\n- {<<: *a, name: b}"
        second = read_description(write(text)).columns[1]
        assert (second.name, second.type, second.unit) == ("b", "int16", "m")

    def test_a_missing_file_is_named(self, folder):
        with pytest.raises(DescriptionError, match="roads has no description at"):
            read_description(description_path(folder, "roads"))


class TestAsPeopleSaveIt:
    @pytest.mark.parametrize(
        "saved",
        [
            ROADS.encode("utf-8-sig"),
            ROADS.encode("utf-16"),
            ("\ufeff" + ROADS).encode("utf-16-be"),
            ROADS.replace("\n", "\r\n").encode("cp1252"),
            ROADS.replace("\n", "\r").encode(),
            ROADS.rstrip().encode(),
            f"---\n{ROADS}...\n\n".encode(),
            f"{ROADS}---\n".encode(),
            ROADS.replace(": ", ":\t").encode(),
            ROADS.replace("description: >", "description: >-").replace("[id]", "id").encode(),
        ],
        ids=range(10),
    )
    def test_it_reads_as_the_clean_file(self, write, saved):
        assert read_description(write(saved)) == read_description(write(ROADS))

    def test_an_ascii_file_is_written_back_as_utf_8(self, write):
        assert Document.read(write(b"dataset: roads\n")).encoding == "utf-8"

    @pytest.mark.parametrize("raw", [b"\xff\xfe\x81", b"title: \x81"])
    def test_what_is_not_text_is_refused(self, write, raw):
        with pytest.raises(DescriptionError, match="not text in a known encoding"):
            read_description(write(raw))

    def test_symbols_in_utf_8_are_not_taken_for_another_encoding(self, write):
        assert column(write, "name: a, type: int16, unit: µ°²§¤").columns[0].unit == "µ°²§¤"


class TestUnwritten:
    def test_a_draft_is_read_and_every_marker_is_listed(self, write):
        read = column(
            write,
            "name: a, type: int16, label: TODO, unit: TODO ask, source: Survey (TODO), "
            "range: TODO, values: {1: TODO, 2: , 3: Three.}",
        )
        assert set(read.unwritten()) == {
            f"a.{field}"
            for field in ["description", "label", "unit", "source", "range", "values.1", "values.2"]
        }

    @pytest.mark.parametrize("prose", ["MASTODON", "A todo list.", "Field TODO_FLAG.", "TODOS"])
    def test_prose_that_resembles_a_marker_is_written(self, write, prose):
        assert column(write, f"name: a, type: int16, description: {prose}").unwritten() == []

    def test_a_name_or_value_that_is_the_word_is_no_marker(self, write):
        fields = "name: TODO, type: string, description: D, values: {TODO: Not begun.}"
        assert column(write, fields).unwritten() == []

    def test_a_removed_column_owes_nothing(self, write):
        assert column(write, "name: a, type: int16, unit: TODO, removed: true").unwritten() == []


class TestLimits:
    LAUGHS = "a0: &a0 [ha]\n" + "".join(
        f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 12)
    )
    CHAIN = "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 2000))

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("#" * MAX_SIZE + "\n", "larger than the limit of 20,000,000 bytes"),
            ("a: " + "[" * 400_000, f"deeper than the limit of {MAX_DEPTH}"),
            (CHAIN, f"deeper than the limit of {MAX_DEPTH}"),
            (LAUGHS, "aliases expand past the limit"),
            (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 200}]", "aliases expand past the limit"),
            ("a: &a [*a]", "names no anchor"),
        ],
        ids=["size", "nesting", "nested aliases", "laughs", "long alias", "cycle"],
    )
    def test_a_file_past_a_limit_is_refused(self, write, text, message):
        with pytest.raises(DescriptionError, match=message):
            read_description(write(text))

    def test_a_table_as_wide_as_any_that_is_read_is_within_them(self, write):
        entry = "- name: c{}\n  type: int32\n  description: " + "Some words. " * 40 + "\n"
        text = "dataset: roads\ncolumns:\n" + "".join(map(entry.format, range(20_000)))
        assert len(read_description(write(text)).columns) == 20_000
