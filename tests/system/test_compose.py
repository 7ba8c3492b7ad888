"""What can be shown about the containers without a Docker engine."""

import re
import shutil
import subprocess

import pytest
import yaml

from tests.support.environment import CHECKOUT, build_environment
from tests.support.programs import require_program
from tests.support.sites import Site, read_compose_services

SECRETS = {"PANELIST_SECRET_KEY": "key-for-this-test", "POSTGRES_PASSWORD": "password-for-it"}


def resolve_compose_file(folder, secrets):
    """Run `docker-compose config` as an operator would, after copying .env.example."""
    shutil.copy(CHECKOUT / "docker-compose.yml", folder)
    shutil.copy(CHECKOUT / ".env.example", folder / ".env")
    environment = build_environment()
    environment.pop("POSTGRES_PASSWORD", None)
    return subprocess.run(
        [require_program("docker-compose"), "config"],
        cwd=folder,
        env=environment | secrets,
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_compose_file_describes_four_checked_services_with_volumes(tmp_path):
    done = resolve_compose_file(tmp_path, SECRETS)

    assert done.returncode == 0, done.stderr
    services = yaml.safe_load(done.stdout)["services"]
    assert set(services) == {"web", "worker", "postgres", "redis"}
    assert all(service["healthcheck"]["test"] for service in services.values())
    assert all(service["volumes"] for service in services.values())
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    for name in ("web", "worker"):
        settings = services[name]["environment"]
        assert settings["PANELIST_SECRET_KEY"] == "key-for-this-test"
        assert settings["DATABASE_URL"].startswith("postgres://panelist:password-for-it@postgres")


@pytest.mark.parametrize("missing", SECRETS)
def test_there_is_no_default_secret(tmp_path, missing):
    done = resolve_compose_file(tmp_path, {k: v for k, v in SECRETS.items() if k != missing})

    assert done.returncode != 0
    assert missing in done.stderr


def test_the_image_does_not_run_as_root():
    last_stage = (CHECKOUT / "Dockerfile").read_text().rpartition("\nFROM ")[2]

    assert re.findall(r"^USER (\S+)", last_stage, re.MULTILINE) == ["panelist"]


def run_health_check(site, service):
    _, *command = read_compose_services()[service]["healthcheck"]["test"]
    return site.execute(*(part.replace("http://127.0.0.1:8000", site.url) for part in command))


def test_the_worker_health_check_passes(production):
    done = run_health_check(production, "worker")

    assert done.returncode == 0, done.stdout + done.stderr


def test_the_web_health_check_follows_the_server_behind_a_public_address(production, tmp_path):
    """The check arrives over plain HTTP on loopback, whatever host and prefix the public uses."""
    site = Site.production(
        tmp_path,
        database_url=production.environment["DATABASE_URL"],
        redis_url=production.environment["REDIS_URL"],
        PANELIST_URL="https://eval.example.org/panel",
    )
    try:
        site.start("web")
        done = run_health_check(site, "web")
        assert done.returncode == 0, done.stderr
    finally:
        site.kill()

    assert run_health_check(site, "web").returncode != 0
