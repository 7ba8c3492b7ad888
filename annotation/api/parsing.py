"""Reads JSON bodies, refusing what could not be stored."""

import json
from typing import IO, Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError


class JSONParser(parsers.JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None
    ) -> Any:
        try:
            body = super().parse(stream, media_type, parser_context)
            # Fails on half of a surrogate pair, or a number too large to be finite.
            text = json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
        except (RecursionError, ValueError):
            raise ParseError(
                "The body is nested too deeply, or is not valid Unicode JSON."
            ) from None
        if b"\\u0000" in text.replace(b"\\\\", b""):
            raise ParseError("The body holds a NUL character, which cannot be stored.")
        return body
