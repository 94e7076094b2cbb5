"""Keep a process that only streams Arrow data from paying for what it never uses."""

import os
import sys
from pathlib import Path

# pandera and pyarrow work without these, but load them wherever they are installed.
_UNUSED = ("pandas", "hypothesis")


class _AsIfNotInstalled:
    def find_spec(self, name: str, *_: object) -> None:
        if name in _UNUSED:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def stay_lean() -> None:
    """Call before pyarrow loads. It cannot be undone, so any other program is left alone."""
    if Path(sys.argv[0]).stem == "ridescore":
        sys.meta_path.insert(0, _AsIfNotInstalled())
        # Arrow's own allocator keeps what each thread has freed.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
