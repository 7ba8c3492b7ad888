"""A small disk that can be filled without troubling the rest of the machine."""

import contextlib
import errno
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path


class Disk:
    """A tmpfs of its own where this account may mount one, and otherwise a plain folder."""

    def __init__(self, folder, *, mounted):
        self.folder = folder
        self.mounted = mounted

    @contextlib.contextmanager
    def fill(self, writer):
        """Leave no room for the length of the block. With no tmpfs, limit the process `writer`."""
        with _take_all_space(self.folder) if self.mounted else _limit_file_size(writer.pid):
            yield


@contextlib.contextmanager
def make_disk(megabytes):
    with tempfile.TemporaryDirectory(prefix="panelist-disk-") as name:
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", name]
        mounted = bool(shutil.which("mount")) and (
            subprocess.run(mount, capture_output=True, check=False).returncode == 0
        )
        try:
            yield Disk(Path(name), mounted=mounted)
        finally:
            if mounted:
                subprocess.run(["umount", "--lazy", name], check=True)


@contextlib.contextmanager
def _take_all_space(folder):
    ballast = folder / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
    try:
        yield
    finally:
        ballast.unlink()


@contextlib.contextmanager
def _limit_file_size(pid):
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, before[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)
