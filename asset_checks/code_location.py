"""A project's module of definitions, as `-m` names it: by its name, or else by its file."""

import runpy
import sys
from importlib import import_module
from pathlib import Path

import dagster as dg

from ridescore_core import CannotRun


def calling_module() -> str:
    """The module that called the function which calls this."""
    caller = sys._getframe(2).f_globals
    name, file = str(caller.get("__name__")), Path(caller.get("__file__", ""))
    # Dagster gives a file's module the name of the file, wherever that lies.
    by_name = name == file.stem and file.resolve().parent == Path.cwd().resolve()
    return name if caller.get("__package__") or by_name or not file.name else str(file)


def load_definitions(module: str) -> dg.Definitions:
    sys.path.insert(0, str(Path(module).resolve().parent if module.endswith(".py") else Path.cwd()))
    try:
        names = runpy.run_path(module) if module.endswith(".py") else vars(import_module(module))
        for each in (names.get("defs", ...), *names.values()):
            # What `dg.definitions` makes has no public name.
            found = each() if type(each).__name__ == "LazyDefinitions" else each
            if isinstance(found, dg.Definitions):
                dg.Definitions.validate_loadable(found)
                return found
    except Exception as error:  # A project's code can raise anything.
        raise CannotRun(f"{module} could not be loaded: {error}") from None
    raise CannotRun(f"{module} holds no Definitions: name the module that Dagster loads")
