"""Runs jobs: in threads of the embedded server, or as ``celery -A annotation.worker worker``."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import django
from django.apps import apps
from django.conf import settings
from django.db import close_old_connections


def run_job(job_id: int) -> None:
    from annotation.services.jobs import perform_job

    close_old_connections()
    try:
        perform_job(job_id)
    finally:
        close_old_connections()


def start_embedded() -> threading.Event:
    """Run jobs in this process until the returned event is set."""
    from annotation import queue

    threads = ThreadPoolExecutor(2, thread_name_prefix="job")
    model_thread = ThreadPoolExecutor(1, thread_name_prefix="model")

    def send(job_id: int, kind: str) -> None:
        (model_thread if kind == queue.SLOW_KIND else threads).submit(run_job, job_id)

    return queue.start_dispatcher(send)


@cache
def _make_celery_app() -> Any:
    from celery import Celery, signals

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotation.config.settings")
    if not apps.ready:
        django.setup()
    if not settings.REDIS_URL:
        raise SystemExit("Set REDIS_URL to run a worker. Without it, the server runs its own jobs.")

    from annotation import queue

    app = Celery("panelist", broker=settings.REDIS_URL)
    # A message is only a nudge. The job's row holds its state, its retries and its result.
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        task_default_queue="default",
        worker_prefetch_multiplier=1,
        worker_hijack_root_logger=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    task = app.task(name="panelist.run_job")(run_job)

    def send(job_id: int, kind: str) -> None:
        name = "models" if kind == queue.SLOW_KIND else "default"
        task.apply_async([job_id], queue=name, expires=60)

    def dispatch(**details: Any) -> None:
        queue.start_dispatcher(send)

    signals.worker_ready.connect(dispatch, weak=False)
    return app


def __getattr__(name: str) -> Any:
    # Celery asks for ``app``. Made on demand, so that the embedded server never imports Celery.
    if name == "app":
        return _make_celery_app()
    raise AttributeError(name)
