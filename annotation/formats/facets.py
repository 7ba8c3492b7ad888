"""The item metadata that results can be split by: keys with a few short, repeated values."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

MOST_FACETS = 8
MOST_VALUES = 30
_LONGEST = 100


def choose_facets(metadata: Iterable[Mapping[str, Any]]) -> list[str]:
    """Given each item's metadata, return the keys worth splitting by."""
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in metadata:
        for key, value in entry.items():
            if len(values[key]) <= MOST_VALUES and (text := _write_value(value)):
                values[key][text] += 1
    # A key whose values never repeat is an id, not a group.
    usable = [
        key
        for key, counts in values.items()
        if 2 <= len(counts) <= MOST_VALUES and counts.total() > len(counts) and len(key) <= _LONGEST
    ]
    return sorted(sorted(usable, key=lambda key: (len(values[key]), key))[:MOST_FACETS])


def pick_facets(metadata: Mapping[str, Any], keys: Sequence[str]) -> tuple[tuple[str, str], ...]:
    return tuple((key, text) for key in keys if (text := _write_value(metadata.get(key))))


def _write_value(value: Any) -> str:
    text = str(value) if isinstance(value, str | int | float) else ""
    return text if len(text) <= _LONGEST else ""
