"""Columns to the command's CSV."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Columns = Mapping[str, NDArray[Any]]

# The format is known, so the command need not infer it.
FORMAT = ("--header", "--delimiter=comma", "--decimal=point")
GAP = '""'  # an empty line would be no row


def height(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def write(columns: Columns) -> str:
    rows = map(",".join, zip(*map(_cells, columns.values()), strict=True))
    return "\n".join([",".join(map(quote, columns)), *rows, ""])


def split(columns: Columns, inputs: Sequence[str]) -> tuple[Floats, list[int], str]:
    """Returns a matrix of those inputs, the positions of any that are not plain numbers, and a table of what is left.

    Numbers are quick to send. The rest goes through the command's reader, so it means just what it did in the fit.
    """
    left = dict(columns)
    numbers = np.zeros((height(columns), len(inputs)))
    from_table = []
    for j, name in enumerate(inputs):
        if name in left and left[name].dtype.kind in "biuf":
            numbers[:, j] = left.pop(name)
        else:
            from_table.append(j)
    if not np.isfinite(numbers).all():
        for j in np.flatnonzero(~np.isfinite(numbers).all(axis=0)).tolist():
            left[inputs[j]] = columns[inputs[j]]
            from_table.append(j)
    if not left:
        return numbers, from_table, ""
    # The command would pass over a row that has only gaps.
    return numbers, from_table, write({**left, unused("row", columns): np.ones(len(numbers), np.int8)})


def unused(name: str, taken: Iterable[str]) -> str:
    """Returns a name that the command, which may ignore letter case, cannot take for another."""
    folded = {other.strip().lower() for other in taken}
    while name.lower() in folded:
        name += "_"
    return name


def _cells(column: NDArray[Any]) -> Iterable[str]:
    if column.dtype.kind == "f":
        return map(_number, column.astype(np.float64).tolist())
    if column.dtype.kind in "iu":
        return map(str, column.tolist())
    if column.dtype.kind == "M":
        return map(str, np.datetime_as_string(column, unit="us"))
    return map(_cell, column.tolist())


def _number(value: float) -> str:
    """Spells a whole number as an integer, since it may be a label or a date such as 20210104."""
    return repr(value).removesuffix(".0") if value == value else GAP


def _cell(value: object) -> str:
    if isinstance(value, str):
        return quote(value)
    if is_missing(value):
        return GAP
    if isinstance(value, Integral | np.bool_):
        return str(int(value))
    if isinstance(value, Real):
        return _number(float(value))
    return quote(str(value))


def is_missing(value: object) -> bool:
    """NaN and NaT differ from themselves, and the NA of pandas does not say."""
    same = value == value
    return value is None or not isinstance(same, bool | np.bool_) or not same
