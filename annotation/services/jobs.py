"""Running one job. Every kind is written so that running it twice is harmless."""

import logging
from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from annotation import queue
from annotation.errors import PanelistError
from annotation.models import Job
from annotation.services import results

logger = logging.getLogger(__name__)

KINDS: dict[str, Callable[[Job], str | None]] = {
    "results": results.run_results_job,
}
"""Each kind's work, which may return a message for the researcher."""

_MOST_ATTEMPTS = 5


def perform_job(job_id: int) -> None:
    job = queue.claim(job_id)
    if job is None:
        return
    held = queue.find_held(job)
    if job.attempts > _MOST_ATTEMPTS:
        message = f"It failed {_MOST_ATTEMPTS} times. The worker's log has the cause."
        held.update(state=Job.State.FAILED, message=message)
        return
    try:
        with queue.keep_lease(job):
            outcome = KINDS[job.kind](job)
    except PanelistError as error:
        held.update(state=Job.State.FAILED, message=str(error))
    except Exception:
        logger.exception("Job %s (%s) failed on attempt %s", job.id, job.kind, job.attempts)
        retry_at = timezone.now() + timedelta(seconds=2**job.attempts)
        held.update(state=Job.State.QUEUED, due_at=retry_at)
    else:
        held.update(state=Job.State.DONE, progress=1, message=outcome or "")
