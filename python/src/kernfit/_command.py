"""Runs the command, and leaves no process or file behind."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from kernfit._messages import Message, check, parse

COMMAND = Path(__file__).with_name("bin") / ("kernfit.exe" if sys.platform == "win32" else "kernfit")

# Linux can clean up after a Python that is killed, as joblib's workers and a cluster's jobs are.
LINUX = sys.platform == "linux"


class Result(NamedTuple):
    output: str
    messages: list[Message]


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
    child = Child(args, descriptors)
    try:
        output, errors = child.process.communicate(table.encode())
    finally:
        child.close()
    messages = parse(errors)
    check(messages)
    if child.process.returncode != 0:
        check([*messages, child.last_words()])
    return Result(output.decode(), messages)


class Child:
    """A run of the command. It is killed by close(), when it is collected, or when Python exits.

    One that is resident outlasts a call. So it has its own process group, which Ctrl-C at an idle prompt does not
    reach, and Python's standard error, since nothing would drain a pipe.
    """

    def __init__(self, args: Sequence[str], descriptors: Sequence[int] = (), *, resident: bool = False) -> None:
        with _no_fork, ExitStack() as cleanup:
            lifeline = os.pipe() if LINUX else ()
            for end in lifeline:
                cleanup.callback(os.close, end)
            self.process = subprocess.Popen(
                [str(COMMAND), "--json-messages", *args],
                bufsize=0,  # a forked Python would flush its copy of a buffer
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if resident else subprocess.PIPE,
                pass_fds=[*descriptors, *lifeline[:1]],
                start_new_session=resident,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0) if resident else 0,
            )
            cleanup.enter_context(self.process)
            cleanup.callback(self.process.wait)
            cleanup.callback(self.process.kill)
            if lifeline:
                _kill_on_hangup(lifeline[0], self.process.pid)
            self.close = weakref.finalize(self, cleanup.pop_all().close)
            _children.add(self)

    def last_words(self) -> Message:
        """Waits for a child that has closed its pipes, and says how it ended."""
        status = self.process.wait()
        how = f"was ended by a signal: {signal.strsignal(-status)}" if status < 0 else f"ended with status {status}"
        return Message(f"the command {how}", "failure", failed=True)


def _kill_on_hangup(read_end: int, pid: int) -> None:
    """Has Linux kill a process when a pipe loses its writer. Unlike prctl in a preexec_fn, this is safe in threads."""
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(read_end, fcntl.F_SETOWN, pid)
        fcntl.fcntl(read_end, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(read_end, fcntl.F_SETFL, os.O_ASYNC)


_children: weakref.WeakSet[Child] = weakref.WeakSet()
_no_fork = threading.RLock()  # held while there are pipes that _children does not list


def _disown_children() -> None:
    """Closes a forked Python's copies of the pipes, which would keep its parent's children from seeing their end."""
    _no_fork.release()
    for child in list(_children):
        child.process.returncode = 0  # it is not this process's to kill or wait for
        child.close()


if sys.platform != "win32":
    os.register_at_fork(before=_no_fork.acquire, after_in_parent=_no_fork.release, after_in_child=_disown_children)
