from typing import Any


def lay_out(results: dict[str, Any]) -> dict[str, Any] | None:
    return None
