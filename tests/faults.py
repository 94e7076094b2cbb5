"""Run a command in a process of its own that is killed, or finds the disk full, at a chosen point.

    python -m tests.faults FAULT POINT COMMAND...

`kill` and `full` strike at the POINT-th change in the data folder, and `full` lasts from then on.
`kill-writing` and `full-writing` strike in the middle of the first write past POINT bytes.
"""

import atexit
import errno
import os
import random
import resource
import signal
import subprocess
import sys

from tests.checkout import ROOT

TRIALS = int(os.environ.get("FAULT_TRIALS", 2))
"""How many points each fault is tried at. Raise it for a thorough run."""


def run_with(fault, point, *args):
    command = [sys.executable, "-B", "-m", "tests.faults", fault, str(point), *map(str, args)]
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, env=env, capture_output=True, text=True)


def changes_made_by(*args):
    """Run the command with no fault, and count the points at which one could strike."""
    result = run_with("none", 0, *args)
    assert result.returncode == 0, result.stderr
    return int(result.stderr.split()[-1])


def seeded_points(fault, points):
    return random.Random(fault).sample(points, min(TRIALS, len(points)))


def _arm(fault, point):
    data, changes = os.environ["RIDESCORE_DATA"], []

    def audit(event, args):
        writing = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
        if (writing or event in ("os.mkdir", "os.rename")) and str(args[0]).startswith(data):
            changes.append(event)
            if fault == "kill" and len(changes) >= point:
                os.kill(os.getpid(), signal.SIGKILL)
            if fault == "full" and len(changes) >= point:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(args[0]))

    sys.addaudithook(audit)
    if fault == "none":
        atexit.register(lambda: print(len(changes), file=sys.stderr))
    if fault.endswith("-writing"):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (point, point))
    if fault == "kill-writing":
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)


if __name__ == "__main__":
    from ridescore.cli import main

    _arm(sys.argv[1], int(sys.argv[2]))
    main(sys.argv[3:])
