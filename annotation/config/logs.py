"""Keeps the tokens in links out of the log."""

import logging
import re

_TOKEN_IN_PATH = re.compile(r"(/(?:a|setup)/)[\w-]{16,}")


class TokenHidingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _TOKEN_IN_PATH.sub(r"\1[token]", super().format(record))
