"""A scripted annotator that makes the same two calls as the annotator's page."""

import contextlib
import http.client
import json
from urllib.parse import urlsplit


def send_request(url, *, method="GET", body=None, headers=None):
    """Return the status and text of one response. Never goes through a proxy or a redirect."""
    address = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(address.netloc, timeout=60)) as connection:
        connection.request(method, address.path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()


class Annotator:
    """The holder of one personal link. Safe to use from several threads."""

    def __init__(self, url, link):
        self._url = url
        self.token = link.rstrip("/").rpartition("/")[2]

    def post(self, call, payload):
        """Return the status and text of the reply to `next` or `answer`, whatever they are."""
        return send_request(
            f"{self._url}/api/v1/annotate/{call}/",
            method="POST",
            body=json.dumps(payload),
            headers={"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"},
        )

    def next(self):
        return self._call("next", {})

    def answer(self, task, answers):
        return self._call("answer", {"assignment": task["assignment"], "answers": answers})

    def work(self, judge, limit=10_000):
        """Answer with `judge(task)` until no task is offered, and return how many were answered."""
        task, answered = self.next(), 0
        while task["state"] == "task" and answered < limit:
            task = self.answer(task, judge(task))
            answered += 1
        return answered

    def _call(self, call, payload):
        status, text = self.post(call, payload)
        assert status == 200, f"{call} answered {status}: {text[:2000]}"
        return json.loads(text)
