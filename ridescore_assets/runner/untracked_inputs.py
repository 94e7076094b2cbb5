"""Decide from a stage's source whether it could read anything besides its parameters.

A stage that could is never skipped. Running a stage needlessly only costs time, while skipping it
wrongly publishes stale data, so a library name that is not listed here counts as a possible read.
"""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import resolve_name
from pathlib import Path

from drift import syntax_tree
from ridescore_assets import stages
from ridescore_assets.runner.stage import Stage

_PURE_MODULES = """
    __future__ bisect collections copy dataclasses datetime decimal enum fractions functools
    itertools math re shapely statistics string textwrap typing unicodedata warnings
"""
_PURE_NAMES = {
    "geopandas": "GeoDataFrame GeoSeries clip overlay points_from_xy sjoin sjoin_nearest",
    "json": "dumps loads",
    "logging": "getLogger",
    "numpy": """
        abs all any arange argmax argmin argsort array asarray average bincount ceil clip
        concatenate cos cumsum datetime64 diff digitize exp float32 float64 floor full hypot iinfo
        inf int16 int32 int64 interp isclose isfinite isin isnan linspace log log10 log1p max
        maximum mean median min minimum nan ndarray ones percentile pi quantile radians repeat round
        searchsorted select sign sin sort sqrt std sum timedelta64 unique where zeros
    """,
    "pandas": """
        Categorical DataFrame DateOffset Grouper Index MultiIndex NA NaT NamedAgg Series StringDtype
        Timedelta Timestamp __version__ api.types array concat crosstab cut date_range get_dummies
        isna melt merge merge_asof notna pivot_table qcut to_datetime to_numeric to_timedelta
    """,
    "pathlib": "",  # Only for annotations.
    "pyproj": "CRS Geod Transformer",
    "ridescore_core": "CannotRun DataError NextStep",
    "yaml": "safe_load",
}
_LIBRARIES = {*_PURE_MODULES.split(), *_PURE_NAMES}
_PURE_PREFIXES = (
    *(f"{module}." for module in _PURE_MODULES.split()),
    *(f"{module}.{name}." for module, names in _PURE_NAMES.items() for name in names.split()),
)
_IMPURE_BUILTIN = re.compile(r"open|input|eval|exec|getattr|globals|locals|vars|__(?!name__)\w+__")
_IMPURE_ATTRIBUTE = re.compile(
    r"open|read(_\w+)?|from_file|from_postgis|sample|now|utcnow|today|astimezone|fromtimestamp"
    r"|__(?!name__|version__)\w+__"
)
"""The ways in which a pure library's classes and values reach a file, a server or the clock."""
_IMPURE_TEXT = re.compile(r"""(^|['"])(now|today)($|['"])|@\w+[.(]""", re.IGNORECASE)
"""pandas and NumPy parse "now" as the present, and `query` runs code such as "@pd.read_csv()"."""
_FILE_READER = re.compile(r"(geo)?pandas\.read_(csv|excel|file|json|parquet)")
"""These may be called on a parameter that is a source's path."""


def untracked_input(stage: Stage) -> str | None:
    """Return why the stage might read more than its parameters, or None if it plainly cannot."""
    paths = [name for name in stage.sources if stage.takes_path(name)]
    return next(_reasons(stage.module, paths, set()), None)


@dataclass(frozen=True)
class _Module:
    """A stage or helper module of the project."""

    name: str
    path: Path
    tree: ast.Module

    @cached_property
    def imports(self) -> list[tuple[str, str, str]]:
        """Each import's local name, what that name stands for, and what is imported."""
        found = []
        package = self.name if self.path.stem == "__init__" else self.name.rpartition(".")[0]
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    bound = alias.name if alias.asname else alias.name.partition(".")[0]
                    found.append((alias.asname or bound, bound, alias.name))
            elif isinstance(node, ast.ImportFrom):
                parent = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    full = f"{parent}.{alias.name}"
                    found.append((alias.asname or alias.name, full, full))
        return found

    def resolve(self, dotted: str) -> list[str]:
        """Return the full names behind a name such as `pd.concat`: none unless it is imported."""
        first, dot, rest = dotted.partition(".")
        return [bound + dot + rest for local, bound, _ in self.imports if local == first]


def _reasons(name: str, paths: Collection[str], visited: set[str]) -> Iterator[str]:
    """Yield each possible read in the module that defines a name, and in the helpers it imports."""
    module = _project_module(name)
    if module is None:
        yield f"it imports {name}"
    elif module.name not in visited:
        visited.add(module.name)
        used = [imported for _, _, imported in module.imports]
        for node in _evaluated(module.tree, module, paths):
            used += module.resolve(_dotted(node) or "")
            if _is_impure(node, module, paths):
                yield f"{module.path.name}:{node.lineno} uses {ast.unparse(node)[-60:]}"
        for other in dict.fromkeys(used):
            if other.endswith("*"):
                yield f"it imports {other}"
            elif other.partition(".")[0] not in _LIBRARIES:
                yield from _reasons(other, (), visited)


def _evaluated(
    node: ast.AST, module: _Module, paths: Collection[str]
) -> Iterator[ast.expr | ast.arg]:
    """Yield the expressions to judge, taking a dotted name whole.

    Annotations, docstrings and plain reads of a parameter in `paths` are left out.
    """
    match node:
        case ast.Expr(ast.Constant()):
            return
        case ast.Call(ast.Attribute(ast.Name(owner), reader), arguments, keywords) if (
            owner in paths and reader in ("read_text", "read_bytes")
        ):
            children: list[ast.AST] = [*arguments, *keywords]
        case ast.Call(function, [ast.Name(file), *arguments], keywords) if file in paths and (
            _FILE_READER.fullmatch(" ".join(module.resolve(_dotted(function) or "")))
        ):
            children = [*arguments, *keywords]
        case ast.FunctionDef("build", signature, body, decorators) if node.col_offset == 0:
            children = [*signature.defaults, *filter(None, signature.kw_defaults)]
            children += [*body, *decorators]
        case _:
            if isinstance(node, ast.expr | ast.arg):
                yield node
            annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
            children = [child for child in ast.iter_child_nodes(node) if child not in annotations]
    if not _dotted(node):
        for child in children:
            yield from _evaluated(child, module, paths)


def _is_impure(node: ast.AST, module: _Module, paths: Collection[str]) -> bool:
    if dotted := _dotted(node):
        first, *attributes = dotted.split(".")
        return (
            first in paths  # A path leads to other files, and its name may be bound to one.
            or bool(_IMPURE_BUILTIN.fullmatch(first))
            or any(map(_IMPURE_ATTRIBUTE.fullmatch, attributes))
            or not all(map(_is_pure_name, module.resolve(dotted)))
        )
    match node:
        case ast.arg(name):
            return name in paths
        case ast.Attribute(attr=attribute):
            return bool(_IMPURE_ATTRIBUTE.fullmatch(attribute))
        case ast.Constant(str(text)):
            return bool(_IMPURE_TEXT.search(text))
    return False


def _is_pure_name(name: str) -> bool:
    """Return whether a full name is a listed library name, or a helper's own definition."""
    if name.partition(".")[0] in _LIBRARIES:
        return f"{name}.".startswith(_PURE_PREFIXES)
    helper = _project_module(name)
    if helper is None or helper.name == name:  # A module in a variable hides what is taken from it.
        return False
    origins = helper.resolve(name.removeprefix(f"{helper.name}."))
    return all(origin != name and _is_pure_name(origin) for origin in origins)


def _dotted(node: ast.AST) -> str | None:
    """Return the text of a plain name such as `pd.concat`, or None for any other node."""
    if isinstance(node, ast.Attribute):
        return (owner := _dotted(node.value)) and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _project_module(name: str) -> _Module | None:
    """Return the project's module that has this full name or defines it."""
    while name:
        if name.startswith(f"{stages.__name__}."):
            base = Path(stages.__path__[0], *name.split(".")[2:])
        else:
            base = Path(__file__).parents[2].joinpath(*name.split("."))
        for path in (base / "__init__.py", base.with_suffix(".py")):
            if path.is_file():
                return _Module(name, path, syntax_tree(path.read_bytes(), path))
        name = name.rpartition(".")[0]
    return None
