"""Versions derived from code. They say whether a stage is current, and are drift's provenance."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.util import resolve_name
from pathlib import Path

from ridescore_core import CannotRun

_ROOT = Path(__file__).parents[1]
_TOOLKIT = ("ridescore_core", "table_io", "descriptions", "asset_checks", "drift", "data_package")
_WORKS_THROUGH = {"geopandas": ("numpy", "pandas", "pyproj", "shapely"), "pandas": ("numpy",)}


def code_fingerprint(*modules: str) -> str:
    """A hash of these modules, the project's modules that they use, and their libraries' versions.

    Comments, docstrings and formatting do not move it.
    """
    parts: dict[str, str | None] = {}
    waiting, own = list(modules), {*_TOOLKIT, *(name.partition(".")[0] for name in modules)}
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        if package in sys.stdlib_module_names:
            continue
        if package not in own and _library_version(package):
            for library in (package, *_WORKS_THROUGH.get(package, ())):
                parts[library] = _library_version(library)
        elif name not in parts and (path := _source_file(name)):
            parts[name], imported = _meaning(path.read_bytes(), path)
            waiting += imported
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def syntax_tree(source: bytes, path: Path) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        raise CannotRun(f"{path}:{error.lineno}: {error.msg}") from None


def _source_file(module: str) -> Path | None:
    base = _ROOT.joinpath(*module.split("."))
    return next(filter(Path.is_file, (base.with_suffix(".py"), base / "__init__.py")), None)


@cache
def _library_version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:  # Installed under another name, as yaml is: slow to find.
        names = metadata.packages_distributions().get(library, ())
        return " ".join(sorted(set(map(metadata.version, names)))) or None


@cache
def _meaning(source: bytes, path: Path) -> tuple[str, tuple[str, ...]]:
    """The code in one spelling, and the names that it imports."""
    tree = _WithoutProse().visit(syntax_tree(source, path))
    package = ".".join(path.parent.relative_to(_ROOT).parts)
    return ast.unparse(tree), tuple(_imports(tree, package))


class _WithoutProse(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield module
            exports = _exports(module)
            yield from (exports.get(alias.name, f"{module}.{alias.name}") for alias in node.names)


@cache
def _exports(package: str) -> dict[str, str]:
    """Return the module that defines each name which a package exports through its stub."""
    stub = _ROOT.joinpath(*package.split("."), "__init__.pyi")
    if not stub.is_file():
        return {}
    imports = (n for n in ast.parse(stub.read_bytes()).body if isinstance(n, ast.ImportFrom))
    return {alias.name: f"{package}.{node.module}" for node in imports for alias in node.names}
