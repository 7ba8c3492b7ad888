"""Calls to the chat endpoint that the administrator has configured."""

import json
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib import request
from urllib.parse import urlsplit

from annotation.errors import PanelistError

CALLS, RETRIES, REPLIES, REFUSED = "calls", "retries", "replies", "refused calls"

_LONGEST_BACK_OFF, _LONGEST_WAIT = 60, 300
_MOST_BYTES = 2_000_000
# These may be about one prompt, such as one too long for the model, so the others still get a turn.
_PROMPT_STATUSES = (400, 413, 422)
_MOST_REFUSALS_WITHOUT_REPLY = 10
_ADVICE = {
    401: "Check PANELIST_JUDGE_KEY.",
    403: "Check that PANELIST_JUDGE_KEY may use this model.",
    404: "Check the model's name, and PANELIST_JUDGE_URL, which usually ends in /v1.",
}


class _PassingError(Exception):
    """A failure that another try may not meet."""

    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    key: str = field(repr=False)


def read_endpoint() -> Endpoint:
    """Read the environment. No message repeats a value, since either may hold a secret."""
    url, key = (os.environ.get(f"PANELIST_JUDGE_{name}", "").strip() for name in ("URL", "KEY"))
    if not url:
        raise PanelistError(
            "judge has no endpoint. An administrator must set PANELIST_JUDGE_URL to an "
            "OpenAI-compatible address, and PANELIST_JUDGE_KEY if it needs a key."
        )
    if not _is_usable(url):
        raise PanelistError(
            "PANELIST_JUDGE_URL must be an http or https address in ASCII, with no spaces, "
            "user name or password."
        )
    if not (key.isascii() and key.isprintable()):
        raise PanelistError("PANELIST_JUDGE_KEY must be one line of ASCII.")
    parts = urlsplit(url)
    path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    return Endpoint(parts._replace(path=path, fragment="").geturl(), key)


@dataclass
class Client:
    """Counts every request in ``tally``, and sends none beyond ``budget``."""

    endpoint: Endpoint
    parameters: Mapping[str, Any]
    timeout: float
    retries: int
    budget: int
    tally: dict[str, int]

    def count(self, name: str) -> None:
        self.tally[name] = self.tally.get(name, 0) + 1

    def require_calls(self, needed: int) -> None:
        if (spent := self.tally.get(CALLS, 0)) + needed > self.budget:
            raise PanelistError(
                f"judge stopped at its budget: {spent:,} of {self.budget:,} calls are used, and "
                f"the next item needs {needed:,} more. The items scored so far are kept. "
                "To go on, run it again with a larger judge:budget=NUMBER."
            )

    def ask(self, prompt: str) -> str | None:
        """Return the reply: empty if it has no complete text, None if the prompt was refused."""
        body = json.dumps({**self.parameters, "messages": [{"role": "user", "content": prompt}]})
        attempt, wait = 0, 0.0
        while True:
            self.require_calls(1)
            if attempt:
                _pause(wait)
                self.count(RETRIES)
            self.count(CALLS)
            try:
                return self._send(body.encode())
            except _PassingError as failure:
                wait = max(failure.wait, min(2**attempt, _LONGEST_BACK_OFF))
                attempt += 1
                if attempt > self.retries or wait > _LONGEST_WAIT:
                    when = f"in {failure.wait:,.0f} seconds" if failure.wait else "later"
                    raise PanelistError(
                        f"judge stopped at try {attempt}: the endpoint {failure}. Try again {when}."
                    ) from None

    def _send(self, body: bytes) -> str | None:
        headers = {"Content-Type": "application/json", "User-Agent": "panelist"}
        if self.endpoint.key:
            headers["Authorization"] = f"Bearer {self.endpoint.key}"
        call = request.Request(self.endpoint.url, body, headers)  # noqa: S310 (checked on reading)
        deadline = time.monotonic() + self.timeout
        try:
            with _build_opener(self.endpoint.url).open(call, timeout=self.timeout) as response:
                if response.status != 200:
                    self._handle_status(response)
                    return None
                content = _read_body(response, deadline)
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, TimeoutError):
                raise _PassingError(f"did not answer within {self.timeout:g} seconds") from None
            raise _PassingError(f"could not be reached ({type(cause).__name__})") from None
        self.count(REPLIES)
        return _extract_text(content)

    def _handle_status(self, response: HTTPResponse) -> None:
        # The body is never read: providers quote the key, or part of it, in their errors.
        status = response.status
        if status in (408, 409, 429) or status >= 500:
            wait = _read_retry_after(response.headers.get("Retry-After", ""))
            raise _PassingError(f"answered with status {status}", wait)
        advice = _ADVICE.get(status, "Check PANELIST_JUDGE_URL.")
        if status in _PROMPT_STATUSES:
            self.count(REFUSED)
            if self.tally.get(REPLIES) or self.tally[REFUSED] < _MOST_REFUSALS_WITHOUT_REPLY:
                return
            advice = (
                "It has refused every call. Check the model's name and context length, and "
                "whether it needs reasoning=true."
            )
        elif 300 <= status < 400:
            advice = "Redirects are not followed, so set PANELIST_JUDGE_URL to the final address."
        raise PanelistError(f"judge: the endpoint answered with status {status}. {advice}")


_pause: Callable[[float], None] = time.sleep


def _is_usable(url: str) -> bool:
    try:
        parts = urlsplit(url)
        located = parts.port != 0 and bool((parts.hostname or "").encode("idna"))
    except ValueError:
        return False
    plain = url.isascii() and url.isprintable() and " " not in url and "@" not in parts.netloc
    return located and plain and parts.scheme in ("http", "https")


def _build_opener(url: str) -> request.OpenerDirector:
    """Unlike urllib's own, this follows no redirect, which would carry the key elsewhere."""
    opener = request.OpenerDirector()
    if urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"):
        opener.add_handler(request.ProxyHandler())
    opener.add_handler(request.HTTPHandler())
    opener.add_handler(request.HTTPSHandler())
    return opener


def _read_body(response: HTTPResponse, deadline: float) -> bytes:
    # A socket's timeout starts afresh with every byte, so a trickle would never meet it.
    content = b""
    while piece := response.read1(65_536):
        content += piece
        if len(content) > _MOST_BYTES:
            return b""
        if time.monotonic() > deadline:
            raise TimeoutError
    if response.length:
        raise ConnectionResetError
    return content


def _read_retry_after(header: str) -> float:
    try:
        return max(0, float(header))
    except ValueError:
        try:
            return max(0, parsedate_to_datetime(header).timestamp() - time.time())
        except (ValueError, OverflowError):
            return 0


def _extract_text(content: bytes) -> str:
    try:
        choice = json.loads(content)["choices"][0]
        text = choice["message"]["content"]
        # A reply that was cut short may say 1 where it meant 10.
        return text if isinstance(text, str) and choice.get("finish_reason") != "length" else ""
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
