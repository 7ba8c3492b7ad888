"""Waiting for what another thread or process will do."""

import time


def poll(read, *, until, timeout, every):
    """Return the first reading that `until` accepts, or the last one when time runs out."""
    deadline = time.monotonic() + timeout
    while not until(found := read()) and time.monotonic() < deadline:
        time.sleep(every)
    return found
