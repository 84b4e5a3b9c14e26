"""Keeps models loaded in `kernfit serve`, whose frames cmd/kernfit/serve.go describes.

A server holds any number of models, and answers one thread at a time. Each model keeps alive the servers that have
loaded it, so a server ends with the last of its models. Any server can load any model again from its file.
"""

import errno
import itertools
import json
import os
import struct
import sys
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from kernfit import _table
from kernfit._command import Child
from kernfit._messages import Message, check, parse, pass_on
from kernfit._table import Columns, Floats

# A server uses every core for a large call. A few more keep short calls from waiting behind it, but each holds its
# own copy of a model.
MAX_SERVERS = 4

SIZES = struct.Struct("<3Q")
NUMBER = np.dtype("<f8")


class Reply(NamedTuple):
    header: bytearray
    messages: list[Message]
    numbers: Floats


class ServerDied(Exception):
    """Its argument is the Message that says how."""


class Server:
    def __init__(self) -> None:
        self.child = Child(["serve"], resident=True)
        self.busy = threading.Lock()
        self.forgotten: list[int] = []  # the collector adds to it at any moment, so it cannot use the pipe

    def is_alive(self) -> bool:
        return self.child.process.poll() is None

    def ask(self, header: Mapping[str, object], text: bytes, numbers: bytes = b"") -> Reply:
        forget = [self.forgotten.pop() for _ in range(len(self.forgotten))]
        head = json.dumps({**header, "forget": forget}).encode()
        try:
            self._write(b"".join([SIZES.pack(len(head), len(text), len(numbers)), head, text, numbers]))
            reply, messages, values = map(self._read, SIZES.unpack(self._read(SIZES.size)))
        except BaseException:  # such as Ctrl-C, after which the next call would get this one's reply
            self.child.close()
            raise
        parsed = parse(messages)
        check(parsed)
        return Reply(reply, parsed, np.frombuffer(values, NUMBER))

    def _write(self, content: bytes) -> None:
        assert self.child.process.stdin is not None
        left = memoryview(content)
        try:
            while left:
                left = left[self.child.process.stdin.write(left) :]
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is how Windows says the first
                raise
            raise ServerDied(self.child.last_words()) from None

    def _read(self, size: int) -> bytearray:
        content = bytearray(size)
        left = memoryview(content)
        while left:
            count = self.child.process.stdout.readinto(left)  # type: ignore[union-attr]
            if not count:
                raise ServerDied(self.child.last_words())
            left = left[count:]
        return content


class Pool:
    """The servers of this process."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._servers: list[weakref.ref[Server]] = []
        self._room = threading.Semaphore(MAX_SERVERS)
        self._choosing = threading.Lock()

    @contextmanager
    def idle_server(self) -> Iterator[Server]:
        with self._room:
            server = self._take()
            try:
                yield server
            finally:
                server.busy.release()

    def _take(self) -> Server:
        """Takes the oldest that is idle, which is the likeliest to hold a model already."""
        with self._choosing:
            alive = [server for ref in self._servers if (server := ref()) and server.is_alive()]
            for server in alive:
                if server.busy.acquire(blocking=False):
                    return server
            server = Server()
            server.busy.acquire()
            self._servers = [weakref.ref(s) for s in [*alive, server]]
            return server


_pool = Pool()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.reset)  # the threads that held its locks are gone


class Model:
    """A model file, which is loaded when it is first needed."""

    _numbers = itertools.count()

    def __init__(self, file: bytes) -> None:
        self.file = file
        self._number = next(self._numbers)
        self._servers: dict[Server, None] = {}
        self._targets = 0
        self._inputs: list[str] = []

    def compute(self, output: str, columns: Columns, **options: float) -> Floats:
        """Returns one of the outputs of cmd/kernfit/serve_output.go, indexed by list, point and target."""
        try:
            reply = self._ask(output, columns, options)
        except ServerDied:  # perhaps through no fault of this call
            try:
                reply = self._ask(output, columns, options)
            except ServerDied as death:
                check(death.args)
        pass_on(reply.messages)
        return reply.numbers.reshape(self._targets, -1, _table.height(columns)).transpose(1, 2, 0)

    def _ask(self, output: str, columns: Columns, options: Mapping[str, float]) -> Reply:
        with _pool.idle_server() as server:
            if server not in self._servers:
                self._load(server)
            numbers, from_table, table = _table.split(columns, self._inputs)
            header = {"model": self._number, "output": output, "from_table": from_table, **options}
            return server.ask(header, table.encode(), numbers.astype(NUMBER, copy=False).tobytes())

    def _load(self, server: Server) -> None:
        layout = json.loads(server.ask({"model": self._number}, self.file).header)
        self._targets, self._inputs = layout["targets"], layout["inputs"]
        weakref.finalize(self, server.forgotten.append, self._number)
        for other in list(self._servers):
            if not other.is_alive():
                self._servers.pop(other, None)
        self._servers[server] = None
