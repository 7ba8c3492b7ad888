"""Reads JSON bodies, refusing what could not be stored."""

import io
import json
from typing import IO, Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError

_UNREADABLE = "The body is nested too deeply, or is not valid Unicode JSON."


class JSONParser(parsers.JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None
    ) -> Any:
        body = _load(stream, parser_context)
        _check_storable(body)
        return body


class ItemsParser(parsers.BaseParser):
    """For bodies that hold outputs, which outgrow Django's limit on all the others."""

    media_type = "application/json"
    most_bytes = 100_000_000

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None
    ) -> Any:
        sent = stream.read(self.most_bytes + 1)
        if len(sent) > self.most_bytes:
            raise ParseError(
                f"The body is over {self.most_bytes // 10**6} MB. Send the outputs as files."
            )
        body = _load(io.BytesIO(sent), parser_context)
        # The items are left to the file reader, which names the record and the field.
        _check_storable(body | {"items": None} if isinstance(body, dict) else body)
        return body


def write_json(value: Any, *, escape: bool = True) -> bytes:
    """Refuse a number too large to be finite and, without ``escape``, half of a surrogate pair."""
    try:
        return json.dumps(value, ensure_ascii=escape, allow_nan=False).encode()
    except (RecursionError, ValueError):
        raise ParseError(_UNREADABLE) from None


def _load(stream: IO[Any], context: Any) -> Any:
    try:
        return parsers.JSONParser().parse(stream, None, context)
    except (RecursionError, ValueError):
        raise ParseError(_UNREADABLE) from None


def _check_storable(body: Any) -> None:
    if b"\\u0000" in write_json(body, escape=False).replace(b"\\\\", b""):
        raise ParseError("The body holds a NUL character, which cannot be stored.")
