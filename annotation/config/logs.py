"""Keeps the tokens in links, and API tokens, out of the log."""

import logging
import re

# A path inside a query, as in a redirect to the sign-in page, may have its slashes encoded.
_TOKEN = re.compile(
    r"((?:/|%2F)(?:a|o|setup|join|reset-password)(?:/|%2F)(?=[\w-]{16})"
    r"|panelist_(?=[\w-]{43}))[\w-]+"
    r"|(prolific_token(?:=|%3D))[\w.-]+"
)


class TokenHidingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _TOKEN.sub(r"\1\2[token]", super().format(record))


def hide_tokens(record: logging.LogRecord) -> bool:
    """Filter a logger whose handlers and formats belong to another program."""
    record.msg, record.args = _TOKEN.sub(r"\1\2[token]", record.getMessage()), ()
    return True
