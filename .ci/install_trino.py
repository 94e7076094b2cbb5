"""Install conda-forge's Trino server in the given folder. It runs on the system's Java 17."""

import asyncio
import os
import sys
from pathlib import Path

import rattler

SERVER = "trino-server ==434"


async def install(folder):
    cache = folder / "cache"
    (records,) = await rattler.Gateway(cache).query(
        ["conda-forge"], ["noarch"], [SERVER], recursive=False
    )
    await rattler.install(records, folder / "server", cache_dir=cache, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]).absolute()))
    os._exit(0)  # rattler's threads can abort an interpreter that is shutting down.
