"""A backup carries a running instance from SQLite to PostgreSQL and back."""

import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support.annotator import Annotator
from tests.support.sites import Site
from tests.support.stores import choose_postgres_url, run_postgres
from tests.support.studies import OVERALL


def choose_first(task):
    return {"overall": "A"}


def test_a_running_instance_moves_to_postgresql_and_back(tmp_path):
    first, second = tmp_path / "first.backup", tmp_path / "second.backup"
    folders = [tmp_path / name for name in ("old", "postgres", "new")]
    for folder in folders:
        folder.mkdir()
    items = [
        {"item": str(n), "source": "s", "outputs": {"x": "one", "y": "two"}} for n in range(120)
    ]

    with Site.embedded(folders[0]) as old, ThreadPoolExecutor(1) as pool:
        study = old.create_study({"questions": [OVERALL], "annotators_per_task": 1}, items)
        link, saved = old.invite(study, "ada"), threading.Event()
        ada = Annotator(old.url, link)
        ada.work(choose_first, limit=5)

        def keep_answering():
            for _ in range(100):
                if not saved.wait(0.03):
                    ada.work(choose_first, limit=1)

        answering = pool.submit(keep_answering)
        old.run("backup", first)
        saved.set()
        answering.result()
    assert first.stat().st_mode & 0o077 == 0
    key = (folders[0] / "panelist-data" / "secret-key").read_text()

    with run_postgres(choose_postgres_url()) as url:
        settings = {"DATABASE_URL": url, "PANELIST_SECRET_KEY": key}
        moved = Site.embedded(folders[1], settings=settings)
        moved.run("restore-backup", first)
        with moved:
            moved.run("backup", second)
            assert Annotator(moved.url, link).work(choose_first, limit=2) == 2

    new = Site.embedded(folders[2])
    piped = new.execute("sh", "-c", 'panelist restore-backup - < "$0"', second)
    assert piped.returncode == 0, piped.stderr
    assert (folders[2] / "panelist-data" / "secret-key").read_text() == key
    with new:
        assert Annotator(new.url, link).work(choose_first) <= 115
    # Had the tables been read at different moments, a task would be answered twice or never.
    assert sorted(int(row["item"]) for row in new.export(study)) == list(range(120))
