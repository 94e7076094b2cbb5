import json

import jsonschema
import pytest
import yaml

from descriptions.schema import SCHEMA_FILE, editor_comment, schema_text
from ridescore_assets.settings import SHIPPED_DESCRIPTIONS

COMMITTED = SHIPPED_DESCRIPTIONS.parent / SCHEMA_FILE
SCHEMA = jsonschema.Draft202012Validator(json.loads(schema_text()))


def test_the_committed_schema_is_the_models():
    hint = f"run: python -m descriptions.schema > descriptions/{SCHEMA_FILE}"
    assert json.loads(COMMITTED.read_text()) == SCHEMA.schema, hint


def test_it_accepts_the_shipped_descriptions_and_a_seeded_one(describe, folder):
    describe({"id": [1, 2, 3], "No": ["a", "a", "010"]})
    for path in [*SHIPPED_DESCRIPTIONS.glob("*.yaml"), folder / "roads.yaml"]:
        SCHEMA.validate(yaml.safe_load(path.read_bytes()))


@pytest.mark.parametrize("fault", [{"type": "text"}, {"units": "m"}, {"range": [1]}])
def test_it_refuses_what_the_reader_refuses(fault):
    assert not SCHEMA.is_valid(
        {"dataset": "a", "columns": [{"name": "a", "type": "int16"} | fault]}
    )


def test_a_seeded_file_points_at_the_schema_by_a_relative_path(describe, folder):
    (folder / SCHEMA_FILE).write_text(schema_text())
    describe({"id": [1]})
    first = (folder / "roads.yaml").read_text().splitlines()[0]
    assert first == f"# yaml-language-server: $schema=./{SCHEMA_FILE}"
    assert editor_comment(SHIPPED_DESCRIPTIONS).endswith(f"=../{SCHEMA_FILE}\n")
