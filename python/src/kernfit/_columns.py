"""What the types of a data frame's columns mean, in pandas or in polars."""

import json
import re
import unicodedata
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernfit._table import is_missing

CATEGORICAL_TYPE = re.compile(r"category|Categorical|Enum|dictionary<")  # pandas, polars twice, and Arrow
# The command trims a cell, and drops a carriage return and a spreadsheet's apostrophe before a formula.
LOST_IN_READING = re.compile(r"\A\s+|\s+\Z|\r(?=\n)|\A'(?='*\s*[-+=@＝＠＋－])")
# A name that starts with a letter, has no year in it, and is no word for a gap.
PLAIN_CLASS = re.compile(r"(?!(?i:n/?a|nan|nat|null|none)\Z)(?!.*\d{4})[^\W\d_][^\r\n]*(?<!\s)")
EXACT_INTEGERS = 2**53
MANY_NUMBERS = 10  # distinct ones, among other text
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


def as_labels(values: NDArray[Any], *, literal: bool) -> NDArray[Any]:
    """Returns objects, whose spelling does not depend on the column's precision. Literal text survives the reader."""
    labels = (values.astype("datetime64[us]") if values.dtype.kind == "M" else values).astype(object)
    if literal:
        labels[:] = [_literal(label) if isinstance(label, str) else label for label in labels]
    return labels


def _literal(text: str) -> str:
    """Spells in JSON what the command would change, and whatever could be such a spelling."""
    return json.dumps(text, ensure_ascii=False) if LOST_IN_READING.search(text) or text.startswith('"') else text


def would_merge(values: NDArray[Any]) -> bool:
    """Says whether the command would read two labels, such as "a" and "a ", as one.

    Only then are they made literal, so that a saved model otherwise suits a CSV file of the same frame.
    """
    distinct = set(_texts(values))
    return len({LOST_IN_READING.sub("", text) for text in distinct}) < len(distinct)


def holds_labels(dtype: object, values: NDArray[Any]) -> bool:
    """Says whether the command must be told that a column is labels, since a CSV file keeps no types.

    Repeated text needs that only where it would be misread. The command tells the rest apart: dates, identifiers, and
    measurements that pandas left as text because of a slip such as "n.d.".
    """
    if CATEGORICAL_TYPE.match(str(dtype)):
        return True
    texts = _texts(values)
    distinct = set(texts) - {""}
    numbers = sum(map(spells_number, distinct))
    has_slips = MANY_NUMBERS <= numbers < len(distinct)
    return 2 * len(distinct) <= len(texts) and not has_slips and (numbers > 0 or would_merge(values))


def spell_classes(classes: NDArray[Any]) -> list[str] | list[float]:
    """Returns the classes as a model file is to have them. Unless the command would keep each, all are in quotes."""
    labels = classes.tolist()
    if classes.dtype.kind in "iuf" and np.abs(classes.astype(np.float64)).max() < EXACT_INTEGERS:
        return [float(label) for label in labels]
    texts = [str(label) for label in labels]
    if all(PLAIN_CLASS.fullmatch(text) and unicodedata.is_normalized("NFC", text) for text in texts):
        return texts
    return [json.dumps(text) for text in texts]


def _texts(values: NDArray[Any]) -> list[str]:
    return [value for value in values.tolist() if isinstance(value, str)] if values.dtype.kind in "OUT" else []


def spells_number(text: str) -> bool:
    try:
        return bool(np.isfinite(float(text.replace(",", ""))))
    except ValueError:
        return False
