"""Throwaway PostgreSQL and Redis servers on loopback."""

import contextlib
import os
import pwd
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psycopg2

from tests.support.programs import Process, find_free_port, require_program


def choose_postgres_url():
    return f"postgres://panelist:{secrets.token_hex(16)}@127.0.0.1:{find_free_port()}/postgres"


@contextlib.contextmanager
def run_postgres(url):
    """Serve a new, empty cluster at `url`, and delete it afterwards."""
    address = urlsplit(url)
    # Debian keeps the server's programs off PATH.
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    programs = require_program("postgres", folders=debian).resolve().parent

    with contextlib.ExitStack() as stack:
        # Not pytest's tmp_path, which the unprivileged account could not enter.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="panelist-pg-")))
        (folder / "password").write_text(address.password)
        options = {"cwd": folder, **_hand_over(folder)}
        initialised = subprocess.run(
            [
                programs / "initdb",
                *("--pgdata=data", "--encoding=UTF8", "--locale=C", "--no-sync"),
                *(f"--username={address.username}", "--pwfile=password", "--auth=scram-sha-256"),
            ],
            capture_output=True,
            text=True,
            check=False,
            **options,
        )
        assert initialised.returncode == 0, initialised.stderr
        postgres = Process(
            [
                programs / "postgres",
                *("-D", "data", "-h", address.hostname, "-p", address.port),
                *("-c", "unix_socket_directories=", "-c", "fsync=off"),
            ],
            log=folder / "postgres.log",
            **options,
        )
        stack.callback(postgres.stop)
        postgres.wait_until(lambda: _accepts_connections(url))
        yield url


@contextlib.contextmanager
def run_redis(command):
    """Run a `redis-server` command on a free port, and yield its URL."""
    program, port = require_program(command[0]), find_free_port()
    with tempfile.TemporaryDirectory(prefix="panelist-redis-") as folder:
        redis = Process(
            [program, *command[1:], "--bind", "127.0.0.1", "--port", port],
            log=Path(folder, "redis.log"),
            cwd=folder,
        )
        try:
            redis.wait_until(lambda: "Ready to accept connections" in redis.output)
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            redis.stop()


def _hand_over(folder):
    """PostgreSQL refuses to run as root, so root gives the folder and the process to nobody."""
    if os.geteuid() != 0:
        return {}
    account = pwd.getpwnam("nobody")
    for path in [folder, *folder.iterdir()]:
        shutil.chown(path, account.pw_uid, account.pw_gid)
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def _accepts_connections(url):
    try:
        psycopg2.connect(url, connect_timeout=5).close()
    except psycopg2.OperationalError:
        return False
    return True
