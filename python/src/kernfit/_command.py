"""Runs the command, and leaves no process or file behind."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from kernfit._messages import KernfitError

COMMAND = Path(__file__).with_name("bin") / ("kernfit.exe" if sys.platform == "win32" else "kernfit")

# Linux can clean up after a Python that is killed, as joblib's workers and a cluster's jobs are.
LINUX = sys.platform == "linux"

WRONG_USAGE = 2  # an exit status


class Result(NamedTuple):
    output: str
    messages: list[str]


class Scratch(NamedTuple):
    """A file that the command can read or write, if it inherits the descriptors."""

    path: Path
    descriptors: tuple[int, ...] = ()


@contextmanager
def scratch_file() -> Iterator[Scratch]:
    if LINUX:
        with tempfile.TemporaryFile() as nameless:
            yield Scratch(Path(f"/dev/fd/{nameless.fileno()}"), (nameless.fileno(),))
    else:
        with tempfile.TemporaryDirectory(prefix="kernfit-") as folder:
            yield Scratch(Path(folder, "model.json"))


def run(args: Sequence[str], table: str, descriptors: Sequence[int] = ()) -> Result:
    """Runs the command with a table on its standard input."""
    with _started([str(COMMAND), *args], descriptors) as process:
        output, errors = process.communicate(table.encode())
    messages = [line.removeprefix("kernfit: ") for line in errors.decode(errors="replace").splitlines()]
    if process.returncode == WRONG_USAGE:
        del messages[-1:]  # which points to --help
    if process.returncode < 0:
        messages.append(f"the command was ended by a signal: {signal.strsignal(-process.returncode)}")
    if process.returncode != 0:
        raise KernfitError("\n".join(messages))
    return Result(output.decode(), messages)


@contextmanager
def _started(argv: list[str], descriptors: Sequence[int]) -> Iterator[subprocess.Popen[bytes]]:
    with ExitStack() as cleanup:
        lifeline = os.pipe() if LINUX else ()
        for end in lifeline:
            cleanup.callback(os.close, end)
        pipe, inherited = subprocess.PIPE, [*descriptors, *lifeline[:1]]
        process = cleanup.enter_context(
            subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, pass_fds=inherited)
        )
        cleanup.callback(process.wait)
        cleanup.callback(process.kill)
        if lifeline:
            _kill_on_hangup(lifeline[0], process.pid)
        yield process


def _kill_on_hangup(read_end: int, pid: int) -> None:
    """Has Linux kill a process when a pipe loses its writer. Unlike prctl in a preexec_fn, this is safe in threads."""
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(read_end, fcntl.F_SETOWN, pid)
        fcntl.fcntl(read_end, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(read_end, fcntl.F_SETFL, os.O_ASYNC)
