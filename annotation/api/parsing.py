"""Reads JSON bodies, refusing what could not be stored."""

import io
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


class ItemsParser(parsers.BaseParser):
    """For bodies that hold outputs, which outgrow Django's limit on all the others."""

    media_type = "application/json"
    most_bytes = 100_000_000

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None
    ) -> Any:
        body = stream.read(self.most_bytes + 1)
        if len(body) > self.most_bytes:
            raise ParseError(
                f"The body is over {self.most_bytes // 10**6} MB. Send the outputs as files."
            )
        return JSONParser().parse(io.BytesIO(body), media_type, parser_context)
