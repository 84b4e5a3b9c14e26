"""Columns to the command's CSV, and back."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Columns = Mapping[str, NDArray[Any]]

# The format is known, so the command need not infer it.
FORMAT = ("--header", "--delimiter=comma", "--decimal=point")


def quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def write(columns: Columns) -> str:
    rows = map(",".join, zip(*map(_cells, columns.values()), strict=True))
    return "\n".join([",".join(map(quote, columns)), *rows, ""])


def _cells(column: NDArray[Any]) -> Iterable[str]:
    if column.dtype.kind == "f":
        return map(repr, column.astype(np.float64).tolist())
    if column.dtype.kind == "M":
        return map(str, np.datetime_as_string(column, unit="us"))
    return map(_cell, column)


def _cell(value: object) -> str:
    """Spells a whole number alike in any type, since it may be a label."""
    if _is_missing(value):
        return '""'  # an empty line would be no row
    if isinstance(value, Integral | np.bool_):
        return str(int(value))
    if isinstance(value, Real):
        return repr(float(value)).removesuffix(".0")
    return quote(str(value))


def _is_missing(value: object) -> bool:
    """NaN and NaT differ from themselves, and the NA of pandas does not say."""
    same = value == value
    return value is None or not isinstance(same, bool | np.bool_) or not same


def read(text: str, names: Sequence[str]) -> Floats:
    """Returns the columns of those names, side by side."""
    lines = io.StringIO(text)
    position = {name: j for j, name in enumerate(next(csv.reader(lines)))}
    wanted = [position[name] for name in names]
    if lines.tell() == len(text):  # loadtxt warns of a table with no rows
        return np.empty((0, len(names)))
    return np.loadtxt(lines, delimiter=",", quotechar='"', comments=None, usecols=wanted, ndmin=2)
