"""Finds outside programs, and runs them in the background for the length of a test."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest


def require_program(*names, folders=()):
    """Return the path of the first of `names` that is installed, or skip the test."""
    search = os.pathsep.join([os.environ.get("PATH", os.defpath), *map(str, folders)])
    for name in names:
        if found := shutil.which(name, path=search):
            return Path(found)
    pytest.skip(f"{names[0]} is not installed")


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Process:
    """A background program in a process group of its own, so that its children end with it."""

    def __init__(self, command, *, log, **options):
        self._command = [str(part) for part in command]
        self._log = log
        with log.open("wb") as output:
            self._popen = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                **options,
            )

    @property
    def output(self):
        return self._log.read_text(encoding="utf-8", errors="replace")

    @property
    def pid(self):
        return self._popen.pid

    def wait_until(self, is_ready, timeout=120):
        deadline = time.monotonic() + timeout
        while not is_ready():
            if self._popen.poll() is not None or time.monotonic() > deadline:
                self.kill()
                pytest.fail(f"{' '.join(self._command)} did not start:\n{self.output}")
            time.sleep(0.05)

    def stop(self, how=signal.SIGINT):
        """Signal the program, by default as Ctrl-C would, and let it release what it holds."""
        self._popen.send_signal(how)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._popen.wait(timeout=10)
        self.kill()

    def kill(self):
        # Once the leader has been reaped, its id may belong to somebody else.
        if self._popen.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._popen.pid, signal.SIGKILL)
            self._popen.wait()
