"""What the command says, as exceptions and warnings."""

import inspect
import warnings
from collections.abc import Iterable

# Messages that are known by their wording. The command's tests read these lines, and check that it says each.
TAKEN_AS_LABELS = "so it is taken as labels"
COLUMN_RENAMED = "has the name of a result"
ALL_PENDING = "every point of the space is pending"


class KernfitError(ValueError):
    """The command failed. The text is its message."""


class KernfitWarning(UserWarning):
    """A finding about a fit, whose text starts with its code, or another message from the command."""


def warn(message: str) -> None:
    """Warns at the nearest line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, KernfitWarning, stacklevel=level)


def pass_on(messages: Iterable[str]) -> None:
    """Warns of all but the routine: text in a frame is meant as labels, and the echo of the inputs is not read."""
    for message in messages:
        if TAKEN_AS_LABELS not in message and COLUMN_RENAMED not in message:
            warn(message)
