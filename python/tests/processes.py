"""What Linux says of processes."""

import os
import time
from collections.abc import Callable
from pathlib import Path

PARENT, USER_TIME, RESIDENT_PAGES = 1, 11, 21  # among the fields of a status


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return bool(condition())


def status(pid: int | str) -> list[str]:
    """Returns the fields of a live process that follow its name."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []
    return [] if fields[0] == "Z" else fields


def children(parent: int) -> dict[int, list[str]]:
    processes = {int(name): status(name) for name in os.listdir("/proc") if name.isdigit()}
    return {pid: fields for pid, fields in processes.items() if fields and int(fields[PARENT]) == parent}


def busy_children(parent: int, least_ticks: int = 10) -> list[int]:
    return [pid for pid, fields in children(parent).items() if int(fields[USER_TIME]) >= least_ticks]


def servers(parent: int | None = None) -> list[int]:
    own = children(os.getpid() if parent is None else parent)
    return [pid for pid in own if Path(f"/proc/{pid}/cmdline").read_bytes().endswith(b"\0serve\0")]
