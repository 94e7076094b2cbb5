"""Descriptions in many hands' styles, merged with data that has changed in many ways."""

import codecs
import re
from itertools import count
from pathlib import Path
from random import Random

import pyarrow as pa
import pytest
import yaml

from descriptions.document import Document
from descriptions.editor import edit_document
from descriptions.merge import merge_description
from descriptions.model import Description
from table_io.table import Table

NAMES = ["speed", "No", "010", "a: b", "#", "größe", "two words", "it's", "null", "x"]
NEW_NAMES = ["lanes", "Yes", "a, b", "名前", "", "two\nlines"]
SAMPLES = {
    "int16": pa.array([1, 2, 2, 1], pa.int16()),
    "float64": pa.array([0.5, 1.5, 2.5, 0.5]),
    "string": pa.array(["a", "Off", "ü: 日", "a"]),
    "bool": pa.array([True, False, True, True]),
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16)
MACHINE_LINE = re.compile(r"\b(type|nullable|removed|key):|values: \{")


class Author:
    """Writes a description in a style of their own."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.pick = self.random.choice
        self.serial = count()
        self.margin, self.dash = self.pick(["", "  ", "    "]), self.pick(["- ", "-   "])
        self.flow = self.random.random() < 0.2

    def maybe(self, *lines):
        return list(lines) if self.random.random() < 0.4 else []

    def remark(self):
        return "".join(self.maybe(f"  # note {next(self.serial)}, [sic]"))

    def quoted(self, text):
        bare = [text] if text.isalpha() and text not in ("No", "null") else []
        return self.pick([*bare, f'"{text}"', "'" + text.replace("'", "''") + "'"])

    def prose(self, flow):
        inline = [["description: Café."], ['description: "Not a # comment,', '  but wrapped."']]
        blocks = [[f"description: {style}", "  One line", "  # and more."] for style in (">", "|-")]
        return self.pick(inline if flow else inline + blocks)

    def entry(self, name, kind):
        flow = self.flow or self.random.random() < 0.2
        fields = [[f"name: {self.quoted(name)}"], [f"type: {self.quoted(kind)}"], self.prose(flow)]
        fields += self.maybe(["nullable: false"]) + self.maybe(["unit:  m"])
        if name != "id":
            fields += self.maybe([f"removed: {self.pick(['true', 'yes', 'false'])}"])
        if kind == "int16":
            fields += self.maybe(["range: [ 0,1 ]"])
        if kind == "string" and name != "id":
            block = ["values:", f"  a: First.{self.remark()}", "  gone: Never seen."]
            fields += self.maybe(
                ["values: {a: First., }"] if flow else self.pick([block, ["values: {a: A}"]])
            )
        self.random.shuffle(fields)
        if flow:
            gaps = [self.pick([", ", f",{self.remark()}\n "]) for _ in fields[1:]]
            body = "".join("\n".join(f) + gap for f, gap in zip(fields, [*gaps, ""], strict=True))
            return f"{{{body}}}".split("\n")
        lines = []
        for first, *rest in fields:
            lines += [first + ("" if rest else self.remark()), *rest]
            lines += self.maybe("") + self.maybe(f"# aside {next(self.serial)}")
        return lines

    def text(self, columns):
        key = self.pick([["key: [id]"], ["key: id"], ["key:", f"{self.margin}- id"]])
        head = ["dataset: roads", f"title: Roads{self.remark()}", *self.prose(False), *key]
        body = ["columns: [" if self.flow else f"columns:{self.remark()}"]
        for name, kind in columns.items():
            first, *rest = self.entry(name, kind)
            lead = "  " if self.flow else self.margin + self.dash
            body += self.maybe("") + self.maybe(f"{self.margin}# about {next(self.serial)}")
            body += [lead + first, *(" " * len(lead) + line for line in rest)]
            body[-1] += f",{self.remark()}" if self.flow else ""
        body += ["  ]"] if self.flow else []
        lines = self.maybe("# top") + self.maybe("---") + self.pick([head + body, body + head])
        newline = self.pick(["\n", "\r\n"])
        return newline.join(lines + self.maybe("# end")) + self.pick(["", newline, newline * 2])


def case(seed):
    author = Author(seed)
    random, kinds = author.random, list(SAMPLES)
    columns = {name: random.choice(kinds) for name in random.sample(NAMES, random.randint(0, 5))}
    raw = author.text({"id": "string"} | columns).encode(random.choice(ENCODINGS))

    data = [(random.choice(["id", "id", "road_id"]), pa.array(list("wxyz")))]
    for name, kind in columns.items():
        values = SAMPLES[random.choice([kind, kind, random.choice(kinds)])]
        values = values.take(pa.array([0, 1, 2, random.choice([3, None])], pa.int8()))
        data += [(name, values)] if random.random() < 0.7 else []
    for name in random.sample(NEW_NAMES, random.randint(0, 3)):
        data.insert(random.randint(0, len(data)), (name, SAMPLES[random.choice(kinds)]))
    return Document.from_bytes(Path("roads.yaml"), raw), Table.of(pa.table(dict(data)))


def described(document, table):
    return edit_document(document, merge_description(document.fields, table).fields)


def comments(document):
    return re.findall(r"# (?:note|aside|about|top|end).*?(?=\r|$)", document.text, re.MULTILINE)


@pytest.fixture(scope="module")
def merges():
    return [(before, table, described(before, table)) for before, table in map(case, range(300))]


def test_the_description_comes_to_agree_with_the_data(merges):
    for _, table, after in merges:
        columns = Description.model_validate(after.fields).expected_columns
        assert {c.name: c.type for c in columns} == {
            n: table.type_of(n) for n in table.schema.names
        }
        assert all(c.nullable for c in columns if table.read()[c.name].null_count)


def test_a_second_run_changes_nothing(merges):
    for _, table, after in merges:
        assert described(after, table).to_bytes() == after.to_bytes()


def test_what_a_person_wrote_means_the_same_to_another_yaml_reader(merges):
    for before, _, after in merges:
        now = {column["name"]: column for column in yaml.safe_load(after.text)["columns"]}
        for old in yaml.safe_load(before.text)["columns"]:
            new = now[old["name"]]
            assert new["description"].rstrip() == old["description"].rstrip()
            assert (new.get("unit"), new.get("range")) == (old.get("unit"), old.get("range"))
            assert old.get("values", {}).items() <= new.get("values", {}).items()


def test_every_comment_stays_in_order(merges):
    for before, _, after in merges:
        assert comments(after) == comments(before)


def test_lines_without_a_machine_field_stay_byte_for_byte(merges):
    for before, _, after in merges:
        if re.search(r"^[ -]*\{|- +removed", before.text, re.MULTILINE):
            continue  # there, other fields or the dash share the lines that change
        remaining = iter(after.text.splitlines())
        for line in before.text.splitlines():
            assert MACHINE_LINE.search(line) or line.strip() == "- id" or line in remaining


def test_encoding_and_line_ends_stay(merges):
    for before, _, after in merges:
        assert after.to_bytes().startswith(MARKS) == before.to_bytes().startswith(MARKS)
        assert after.encoding == before.encoding
        assert set(re.findall(r"\r?\n", after.text)) == set(re.findall(r"\r?\n", before.text))
        assert after.text.endswith("\n") == before.text.endswith("\n")
