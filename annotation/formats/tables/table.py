"""What every format's reader returns, and the limits that they share."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Final

MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000

INDEX_COLUMN = "unnamed index"
"""Our name for the row numbers that pandas and R write under an empty heading."""

MISSING: Final = object()
"""Stands in a row for a key that its JSON object lacks."""

Row = tuple[int, Sequence[Any]]

_SEPARATORS = re.compile(r"[\s_\-\u200b\ufeff]+")


@dataclass(frozen=True, slots=True)
class Table:
    """Rows, to be consumed once: each is its number and one value per column.

    Values from CSV and workbooks are always text. Those from JSON keep their types.
    """

    name: str
    columns: list[str]
    rows: Iterator[Row]
    unit: str = "row"  # What the numbers count.

    def locate(self, number: int, column: str | None = None) -> str:
        place = f"{self.name}, {self.unit} {number}"
        return place if column is None else f"{place}, field {column[:60]!r}"


def fold_name(name: str) -> str:
    """Reduce a column's name to what matters: `Model Name`, `model_name` and `modelName` agree."""
    return _SEPARATORS.sub("", name).casefold()


def describe_excess(name: str, limit: int, things: str) -> str:
    return f"{name}: the file is over the limit of {limit:,} {things}. Split it into several files."
