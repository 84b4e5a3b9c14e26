"""What the command says, as exceptions and warnings."""

import inspect
import json
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

ALL_PENDING = "all-pending"  # the code of an error
TAKEN_AS_LABELS = "labels"  # the code of a note


class KernfitError(ValueError):
    """The command failed. The text is its message.

    Attributes
    ----------
    code : "usage" for a bad parameter, "data" for a bad row or cell, "all-pending" or "failure".
    line : that of the first bad row, or None. It counts a header, so line 2 is row 0 of X.
    column : the name of the first bad cell's column, or None.
    """

    def __init__(self, text: str, code: str = "failure", line: int | None = None, column: str | None = None) -> None:
        super().__init__(text)
        self.code, self.line, self.column = code, line, column


class KernfitWarning(UserWarning):
    """A finding about a fit, whose text starts with its code, or another message from the command."""


class Message(NamedTuple):
    """The type of that name in cmd/kernfit/messages.go."""

    text: str
    code: str = ""
    failed: bool = False
    line: int | None = None
    column: str | None = None


def parse(lines: bytes | bytearray) -> list[Message]:
    """Reads the output of --json-messages. Go's runtime, which reports a crash, writes plain text."""
    return [
        Message(**json.loads(line)) if line.startswith(b'{"text":') else Message(line.decode(errors="replace"))
        for line in lines.splitlines()
    ]


def check(messages: Sequence[Message]) -> None:
    """Raises the error among the messages, if there is one. The notes before it may explain it."""
    for message in messages:
        if message.failed:
            raise KernfitError("\n".join(m.text for m in messages), message.code, message.line, message.column)


def warn(message: str) -> None:
    """Warns at the nearest line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, KernfitWarning, stacklevel=level)


def pass_on(messages: Iterable[Message]) -> None:
    """Warns of all but the routine: text in a frame is meant as labels."""
    for message in messages:
        if message.code != TAKEN_AS_LABELS:
            warn(message.text)
