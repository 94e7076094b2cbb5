"""Find a Dagster project's module of definitions, and load it."""

import runpy
import sys
import tomllib
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ridescore_core import CannotRun

if TYPE_CHECKING:
    import dagster as dg


@dataclass(frozen=True)
class CodeLocation:
    """The folder that a project's code runs in, and the modules or files of its definitions."""

    root: Path
    modules: tuple[str | None, ...]
    """None stands for a `defs` folder that Dagster loads with no module, by `autoload_defs`."""


def find_code_location() -> CodeLocation | None:
    """Return the Dagster project that the nearest `pyproject.toml` declares, if it declares one."""
    files = (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents))
    if not (file := next(filter(Path.is_file, files), None)):
        return None
    try:
        modules = _declared_modules(tomllib.loads(file.read_text("utf-8-sig")).get("tool", {}))
    except KeyError as error:
        raise CannotRun(f"{file} declares a Dagster project, but lacks {error}") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise CannotRun(f"{file} could not be read: {error}") from None
    return CodeLocation(file.parent, modules) if modules else None


def _declared_modules(tool: dict[str, Any]) -> tuple[str | None, ...]:
    """Read `[tool.dagster]`, or else `[tool.dg.project]`, with Dagster's own defaults."""
    dagster, project = tool.get("dagster", {}), tool.get("dg", {}).get("project")
    if "module_name" in dagster:
        return (str(dagster["module_name"]),)
    if "modules" in dagster:
        return tuple(
            str(entry["name"]) for entry in dagster["modules"] if entry["type"] == "module"
        )
    if not project:
        return ()
    if project.get("autoload_defs"):
        return (None,)
    return (project.get("code_location_target_module", f"{project['root_module']}.definitions"),)


def launched_module(run: "dg.DagsterRun") -> str | None:
    """Return the module or file that a run was launched from, or else the project's only one."""
    if origin := run.job_code_origin:
        pointer = origin.repository_origin.code_pointer
        return getattr(pointer, "python_file", None) or getattr(pointer, "module", None)
    location = find_code_location()
    return location.modules[0] if location and len(location.modules) == 1 else None


def load_definitions(module: str | None) -> "dg.Definitions":
    """Load a module or a `.py` file from the working folder; or, given None, its `defs` folder."""
    import dagster as dg

    is_file = module is not None and module.endswith(".py")
    folder = Path(module).resolve().parent if module and is_file else Path.cwd()
    sys.path[:0] = [str(folder), str(Path.cwd() / "src")]
    try:
        if module is None:
            return dg.load_from_defs_folder(path_within_project=folder)
        names = runpy.run_path(module) if is_file else vars(import_module(module))
        for value in (names.get("defs", ...), *names.values()):
            # What `dg.definitions` makes has no public name.
            definitions = value() if type(value).__name__ == "LazyDefinitions" else value
            if isinstance(definitions, dg.Definitions):
                dg.Definitions.validate_loadable(definitions)
                return definitions
    except Exception as error:  # A project's code can raise anything.
        raise CannotRun(f"{module or folder} could not be loaded: {error}") from None
    raise CannotRun(f"{module} holds no Definitions: name the module that Dagster loads")
