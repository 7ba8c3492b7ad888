"""Keeps the tokens in links, and API tokens, out of the log."""

import logging
import re

# A path inside a query, as in a redirect to the sign-in page, may have its slashes encoded.
_TOKEN = re.compile(
    r"((?:/|%2F)(?:a|setup|join|reset-password)(?:/|%2F)(?=[\w-]{16})|panelist_(?=[\w-]{43}))[\w-]+"
)


class TokenHidingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _TOKEN.sub(r"\1[token]", super().format(record))
