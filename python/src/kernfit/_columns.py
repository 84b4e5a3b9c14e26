"""What the types of a data frame's columns mean, in pandas or in polars."""

import re
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernfit._table import is_missing

CATEGORICAL_TYPE = re.compile(r"category|Categorical|Enum|dictionary<")  # pandas, polars twice, and Arrow
DAY = np.timedelta64(1, "D")


def is_frame(X: object) -> bool:
    return hasattr(X, "columns") and hasattr(X, "dtypes")


def of_frame(frame: Any) -> list[NDArray[Any]]:
    columns = (column for _, column in frame.items()) if hasattr(frame, "items") else frame.get_columns()
    return [in_days(np.asarray(column)) for column in columns]


def in_days(values: NDArray[Any]) -> NDArray[Any]:
    """Gives durations the unit that the command gives dates. Other values stay as they are."""
    if values.dtype.kind == "m":
        return np.asarray(values / DAY)
    if values.dtype.kind == "O":
        first = next((value for value in values.flat if not is_missing(value)), None)
        if isinstance(first, timedelta | np.timedelta64):
            return np.array([np.nan if is_missing(value) else value / DAY for value in values], np.float64)
    return values


def as_labels(values: NDArray[Any]) -> NDArray[Any]:
    """Returns objects, whose spelling does not depend on the column's precision."""
    return (values.astype("datetime64[us]") if values.dtype.kind == "M" else values).astype(object)


def holds_labels(dtype: object, values: NDArray[Any]) -> bool:
    """Says whether the command must be told that a column is labels, since a CSV file keeps no types.

    Text needs that only where it spells a number. Other text may be dates, and text that differs in most rows may be
    identifiers or measurements, which the command tells apart.
    """
    if CATEGORICAL_TYPE.match(str(dtype)):
        return True
    if values.dtype.kind not in "OUT":
        return False
    texts = [value for value in values.tolist() if isinstance(value, str)]
    distinct = set(texts)
    return 2 * len(distinct) <= len(texts) and any(map(_spells_number, distinct))


def _spells_number(text: str) -> bool:
    try:
        return bool(np.isfinite(float(text.replace(",", ""))))
    except ValueError:
        return False
