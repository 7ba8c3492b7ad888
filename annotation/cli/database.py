"""Brings Django and the database up for a command."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from annotation.errors import PanelistError

_MIGRATION_LOCK = 0x70616E656C


def open_database(*, create: bool = False) -> None:
    """Set Django up and apply any migrations. Only with ``create`` is a new store begun."""
    from annotation.config.environment import find_data_folder

    folder = find_data_folder()
    if not create and not os.environ.get("DATABASE_URL") and not folder.is_dir():
        raise PanelistError(
            f"There are no studies in {folder}. Run this where you ran `panelist create` or "
            "`panelist serve`, or set PANELIST_DATA to their data folder."
        )

    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "annotation.config.settings"
    django.setup()

    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with _lock_migrations():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def _lock_migrations() -> Iterator[None]:
    """Let one process migrate at a time, as when a server and a command start together."""
    from django.conf import settings
    from django.db import connection

    if connection.vendor == "sqlite":
        # A second database is a file lock that works on every platform.
        with closing(sqlite3.connect(settings.PANELIST_DATA / "migrate.lock", timeout=600)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])
