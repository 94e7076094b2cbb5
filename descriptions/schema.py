"""The grammar as a JSON Schema, for editors. `python -m descriptions.schema` prints it."""

import json
from pathlib import Path

from descriptions.model import Description

SCHEMA_FILE = "description.schema.json"


def schema_text() -> str:
    schema = Description.model_json_schema()
    # YAML tools read a bare 2020 as a number where we keep its text; both are fine as a name.
    schema["$defs"]["Column"]["properties"]["name"]["type"] = ["string", "number", "boolean"]
    # A column that is like another may take its type from there.
    schema["$defs"]["Column"] |= {
        "required": ["name"],
        "anyOf": [{"required": ["type"]}, {"required": ["like"]}],
    }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | schema, indent=2) + "\n"


def editor_comment(folder: Path) -> str:
    """Return a comment that points editors at the schema in or above a folder, if there is one."""
    for relative in (f"./{SCHEMA_FILE}", f"../{SCHEMA_FILE}"):
        if (folder / relative).is_file():
            return f"# yaml-language-server: $schema={relative}\n"
    return ""


if __name__ == "__main__":
    print(schema_text(), end="")
