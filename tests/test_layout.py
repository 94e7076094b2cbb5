"""The toolkit knows nothing of its first user, and its packages meet only at their exports."""

import ast
import re
from importlib import import_module
from inspect import ismodule

import pytest

from tests.checkout import PACKAGES, ROOT

OF_RIDESCORE = re.compile(
    r"(?i)washington|bicycl|cyclist|bike|\bdc\b|ddot|district|roadway|crash_|road_segment"
    r"|the sample|ridescoredc|ridescore_v1|ridescore_assets"
)


def test_no_code_or_template_outside_ridescore_assets_names_its_data():
    found = [
        (str(path.relative_to(ROOT)), match[0])
        for package in PACKAGES[:-1]
        for path in (ROOT / package).rglob("*")
        if path.suffix in (".py", ".j2", ".css", ".js")
        for match in OF_RIDESCORE.finditer(path.read_text().replace("the sampled", ""))
    ]
    assert found == []


def imports_between_packages():
    for package in PACKAGES:
        for path in (ROOT / package).rglob("*.py"):
            source = path.read_text(encoding="utf-8")
            for other in {*re.findall(r"(?m)^import (\w+)$", source)} & {*PACKAGES}:
                for name in re.findall(rf"(?<![.\w]){other}\.([a-zA-Z]\w*)", source):
                    yield path, other, name
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.ImportFrom) and not node.level:
                    other = node.module.partition(".")[0]
                    if other != package and other in PACKAGES:
                        yield from ((path, node.module, alias.name) for alias in node.names)


def test_a_package_imports_only_what_another_exports():
    private = [
        (str(path.relative_to(ROOT)), module, name)
        for path, module, name in imports_between_packages()
        if module not in PACKAGES or name not in import_module(module).__all__
    ]
    assert private == []


@pytest.mark.parametrize("package", PACKAGES[:-1])
def test_each_export_exists_and_is_used_by_another_package_or_shown_in_the_manual(package):
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    used = {name for _, module, name in imports_between_packages() if module == package}
    module = import_module(package)
    assert [name for name in module.__all__ if ismodule(getattr(module, name))] == []
    unused = set(module.__all__) - used
    assert {
        name for name in unused if not re.search(rf"{package}[.\w]*\.{name}\b", manual)
    } == set()
