"""Several names in one cell, joined by a bar. A backslash marks a bar that is part of a name."""

import re
from collections.abc import Iterable

_NAME = re.compile(r"(?:\\[\\|]|[^|])+")
_ESCAPED = re.compile(r"\\([\\|])")


def join_names(names: Iterable[str]) -> str:
    return "|".join(name.replace("\\", "\\\\").replace("|", "\\|") for name in names)


def split_names(cell: str) -> list[str]:
    """Undo `join_names`. Any other backslash, as in a Windows path, stays."""
    return [_ESCAPED.sub(r"\1", name) for name in _NAME.findall(cell)]
