"""Time whole processes side by side."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

RIDESCORE = str(Path(sys.executable).with_name("ridescore"))


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(
    command: Sequence[str | Path], env: Mapping[str, str] | None = None, status: int = 0
) -> Cost:
    """Return one run's wall time, CPU time and peak memory. It must exit with `status`.

    Linux counts the parent's peak towards a child's, so prepare large inputs in a subprocess.
    """
    environment = {**os.environ, **(env or {})}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet)
    _, waited, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(waited)
    if process.returncode != status:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def side_by_side(runs: Mapping[str, Callable[[], Cost]], rounds: int = 3) -> dict[str, Cost]:
    """Print and return each run's median cost. They take turns, so noise affects all alike."""
    turns = [{name: run() for name, run in runs.items()} for _ in range(rounds)]
    medians = {}
    for name in runs:
        costs = [turn[name] for turn in turns]
        medians[name] = cost = Cost(
            statistics.median(c.seconds for c in costs),
            statistics.median(c.cpu_seconds for c in costs),
            statistics.median(c.megabytes for c in costs),
        )
        print(f"{name:44} {cost.seconds:7.2f} s {cost.cpu_seconds:7.2f} s CPU", end=" ")
        print(f"{cost.megabytes:6.0f} MB")
    return medians


def against(what: str, figure: float, at_most: float) -> None:
    """Print a figure against its target."""
    outcome = "met" if figure <= at_most else "MISSED"
    print(f"{what:44} {figure:7.2f}   (aim: at most {at_most:g}, {outcome})")
