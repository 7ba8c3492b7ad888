"""What a released version wrote still opens, and gives the same results."""

import gzip
import json
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support.environment import CHECKOUT
from tests.support.sites import PASSWORD, USERNAME, Site

STUDY = "replies-simulated"
RELEASES = sorted(path.parent for path in CHECKOUT.glob("tests/released/*/expected.json"))

# Reading every table finds a column that was added to a model without a migration of its own.
USE_INSTANCE = f"""
from django.apps import apps
from django.test import Client
for model in apps.get_models():
    model.objects.first()
client = Client(SERVER_NAME="localhost")
assert client.get("/a/{1:032}").status_code == 200
form = dict(username={USERNAME!r}, password={PASSWORD!r})
assert client.post("/sign-in/", form).status_code == 302
assert client.get("/studies/{STUDY}/export/").status_code == 200
"""

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def check_results(site, release):
    expected, results = json.loads((release / "expected.json").read_text()), site.results(STUDY)
    assert results["judgments"] == expected["judgments"]
    for question, measure in [("overall", "win_rate"), ("helpfulness", "mean")]:
        systems = results["questions"][question]["systems"]
        found = {name: figures[measure]["value"] for name, figures in systems.items()}
        assert found == pytest.approx(expected[measure])


def check_instance(site, release):
    check_results(site, release)
    done = site.execute(sys.executable, CHECKOUT / "manage.py", "shell", "-c", USE_INSTANCE)
    assert done.returncode == 0, done.stderr


def test_its_database_migrates(release, tmp_path):
    (tmp_path / "panelist-data").mkdir()
    with closing(sqlite3.connect(tmp_path / "panelist-data" / "panelist.sqlite3")) as database:
        database.executescript(gzip.decompress((release / "database.sql.gz").read_bytes()).decode())
    check_instance(Site.embedded(tmp_path), release)


def test_its_backup_is_restored(release, tmp_path):
    site = Site.embedded(tmp_path)
    site.run("restore-backup", release / "instance.backup")
    check_instance(site, release)


def test_its_archive_is_restored(release, tmp_path):
    site = Site.embedded(tmp_path)
    site.run("restore", release / "archive.zip")
    check_results(site, release)
