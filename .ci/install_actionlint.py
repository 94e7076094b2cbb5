"""Install conda-forge's actionlint in the given virtual environment.

It is the x86-64 build, which on any other processor runs under Debian's qemu-user.
"""

import asyncio
import os
import platform
import shlex
import sys
from pathlib import Path

import rattler

EMULATOR = "" if platform.machine() == "x86_64" else "qemu-x86_64 -L /usr/x86_64-linux-gnu "


async def install(venv):
    cache, prefix = venv / "actionlint/cache", venv / "actionlint/prefix"
    (records,) = await rattler.Gateway(cache).query(
        ["conda-forge"], ["linux-64"], ["actionlint ==1.7.12"], recursive=False
    )
    await rattler.install(records[:1], prefix, cache_dir=cache, show_progress=False)
    program, launcher = shlex.quote(str(prefix / "bin/actionlint")), venv / "bin/actionlint"
    launcher.write_text(f'#!/bin/sh\nexec {EMULATOR}{program} "$@"\n')
    launcher.chmod(0o755)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]).absolute()))
    os._exit(0)  # rattler's threads can abort an interpreter that is shutting down.
