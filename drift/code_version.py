"""Fingerprint source code, to tell whether a stage is current and to record drift's provenance."""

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
_INDIRECT_DEPENDENCIES = {
    "geopandas": ("numpy", "pandas", "pyproj", "shapely"),
    "pandas": ("numpy",),
}


def code_fingerprint(*modules: str) -> str:
    """Hash these modules, the project's modules that they import, and their libraries' versions.

    Comments, docstrings and formatting do not change the hash.
    """
    parts: dict[str, str | None] = {}
    pending, own = list(modules), {*_TOOLKIT, *(name.partition(".")[0] for name in modules)}
    while pending:
        name = pending.pop()
        package = name.partition(".")[0]
        if package in sys.stdlib_module_names:
            continue
        if package not in own and _library_version(package):
            for library in (package, *_INDIRECT_DEPENDENCIES.get(package, ())):
                parts[library] = _library_version(library)
        elif name not in parts and (path := _source_file(name)):
            parts[name], imported = _normalized(path.read_bytes(), path)
            pending += imported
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
def _normalized(source: bytes, path: Path) -> tuple[str, tuple[str, ...]]:
    """Return the code without comments, docstrings or formatting, and the names that it imports."""
    tree = _DocstringRemover().visit(syntax_tree(source, path))
    package = ".".join(path.parent.relative_to(_ROOT).parts)
    return ast.unparse(tree), tuple(_imports(tree, package))


class _DocstringRemover(ast.NodeTransformer):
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
