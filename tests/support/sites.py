"""Panelist as real processes, driven from outside as a researcher would drive it."""

import csv
import io
import itertools
import json
import os
import re
import secrets
import subprocess
import sysconfig
from http.client import HTTPException
from pathlib import Path

import yaml

from tests.support.annotator import Annotator, send_request
from tests.support.environment import CHECKOUT, build_environment
from tests.support.programs import Process, find_free_port

SCRIPTS = Path(sysconfig.get_path("scripts"))
USERNAME = "administrator"
PASSWORD = "seven lanterns on the quay"


def read_compose_services():
    return yaml.safe_load((CHECKOUT / "docker-compose.yml").read_text())["services"]


class Site:
    """One installation: its folder, its settings, and the commands that keep it running."""

    def __init__(self, folder, *, port, commands, settings=None, scripts=SCRIPTS):
        self.folder = folder
        self.url = f"http://127.0.0.1:{port}"
        self.environment = build_environment(
            PATH=f"{scripts}{os.pathsep}{os.environ['PATH']}", **(settings or {})
        )
        self.processes = {}
        self._commands = commands
        self._numbers = itertools.count(1)
        self._has_account = False

    @classmethod
    def embedded(cls, folder, *, command="serve", **options):
        """`panelist serve` or `panelist demo`, with nothing configured."""
        port = find_free_port()
        commands = {"web": ["panelist", command, "--port", port]}
        return cls(folder, port=port, commands=commands, **options)

    @classmethod
    def production(cls, folder, *, database_url, redis_url, **settings):
        """The web and worker commands of docker-compose.yml, bound to loopback."""
        port, services = find_free_port(), read_compose_services()
        settings = {
            "DATABASE_URL": database_url,
            "GUNICORN_CMD_ARGS": f"--bind 127.0.0.1:{port}",
            "PANELIST_SECRET_KEY": secrets.token_urlsafe(50),
            "PANELIST_URL": f"http://127.0.0.1:{port}",
            "REDIS_URL": redis_url,
        } | settings
        commands = {name: services[name]["command"] for name in ("web", "worker")}
        return cls(folder, port=port, commands=commands, settings=settings)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self, *names):
        """Start "web", "worker" or, by default, whatever is not running; wait until it is ready."""
        for name in names or self._commands:
            if name not in self.processes:
                self.processes[name] = Process(
                    self._commands[name],
                    log=self.folder / f"{name}.log",
                    cwd=self.folder,
                    env=self.environment,
                )
                self.processes[name].wait_until(lambda name=name: self._is_ready(name))

    def kill(self, *names):
        """`kill -9` "web", "worker" or, by default, both."""
        for name in names or list(self.processes):
            self.processes.pop(name).kill()

    def execute(self, *command):
        """Run any command with this site's settings, and return the completed process."""
        done = subprocess.run(
            [str(part) for part in command],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=180,
            check=False,
        )
        # Decoded here because text mode would rewrite the line breaks inside CSV cells.
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def run(self, *arguments):
        """Run a `panelist` command that must succeed, and return its standard output."""
        done = self.execute("panelist", *arguments)
        assert done.returncode == 0, f"panelist {arguments} failed:\n{done.stdout}{done.stderr}"
        return done.stdout

    def create_study(self, definition, items):
        """Create and start a study from nested-shape items, and return its unique name."""
        name = f"{definition.get('name', 'study')}-{next(self._numbers)}"
        outputs, study = self.folder / f"{name}.jsonl", self.folder / f"{name}.yaml"
        outputs.write_text("".join(json.dumps(item) + "\n" for item in items))
        complete = {"title": name} | definition | {"name": name, "outputs": outputs.name}
        study.write_text(yaml.safe_dump(complete, sort_keys=False))
        self.run("create", study)
        return name

    def invite(self, study, name):
        return self.invite_all(study, [name])[name]

    def invite_all(self, study, names):
        """Return each name's link."""
        return dict(line.split("\t") for line in self.run("invite", study, *names).splitlines())

    def invite_annotators(self, study, count):
        """Return `count` scripted annotators by name."""
        links = self.invite_all(study, [f"annotator-{next(self._numbers)}" for _ in range(count)])
        return {name: Annotator(self.url, link) for name, link in links.items()}

    def export(self, study):
        text = self.run("export", study, "--format", "csv").removeprefix("\ufeff")
        return list(csv.DictReader(io.StringIO(text, newline="")))

    def results(self, study):
        return json.loads(self.run("results", study, "--json"))

    def sign_in(self, page):
        """Sign the page in as the administrator, creating that account on first use."""
        if self._has_account:
            page.goto(self.url)
        else:
            page.goto(re.search(r"\S+/setup/\S+", self.run("setup-link"))[0])
        page.get_by_label("Username", exact=True).fill(USERNAME)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        with page.expect_navigation():
            button = "Sign in" if self._has_account else "Create account"
            page.get_by_role("button", name=button).click()
        assert page.get_by_label("Password", exact=True).count() == 0, page.inner_text("body")
        self._has_account = True

    def _is_ready(self, name):
        if name == "worker":
            return " ready." in self.processes[name].output
        try:
            return send_request(f"{self.url}/healthz")[0] == 200
        except (OSError, HTTPException):
            return False
