"""Handing an annotator their next task."""

import secrets
from collections import Counter
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from annotation.models import Annotator, Assignment, Study, Task
from annotation.selectors import screens
from annotation.selectors.open_tasks import pick_task
from annotation.services.locks import lock_annotator, lock_task

_PLACE = ["cursor", "lease_id", "reading", "reading_until"]
_RETRY = "retry"


def serve_next(annotator: Annotator) -> screens.Screen:
    """Return the annotator's next screen. Asking again before answering gives the same one."""
    outcome: Assignment | str = _RETRY
    while outcome == _RETRY:
        # Each try is a transaction of its own, so that none ever holds two tasks' locks.
        with transaction.atomic():
            annotator = lock_annotator(annotator)
            outcome = _try_lease(annotator)
    if isinstance(outcome, Assignment):
        return screens.describe_assignment(annotator, outcome)
    return screens.describe_state(annotator, outcome)


def _try_lease(annotator: Annotator) -> Assignment | str:
    if annotator.study.state == Study.State.CLOSED:
        return "closed"
    if annotator.study.state != Study.State.RUNNING:
        return "paused"
    if annotator.excluded:
        return "done"

    task_id = None
    if annotator.lease_id:
        held = Assignment.objects.filter(id=annotator.lease_id)
        task_id = held.values_list("task_id", flat=True).first()
    if task_id is None:
        task_id, annotator.cursor, finished = pick_task(annotator, timezone.now())
        if task_id is None:
            annotator.lease_id = annotator.reading = None
            annotator.save(update_fields=_PLACE)
            return "done" if finished else "wait"

    assignment = _lease(annotator, lock_task(task_id), timezone.now())
    annotator.lease_id = assignment.id if assignment else None
    if assignment:
        annotator.reading_id = assignment.task.item_id
        annotator.reading_until = assignment.expires_at
    annotator.save(update_fields=_PLACE)
    return assignment or _RETRY


def _lease(annotator: Annotator, task: Task, now: datetime) -> Assignment | None:
    """Take or renew a place in a locked task, if it has one."""
    # Read after the lock was won: a count in the locking statement would predate the wait.
    assignments = list(task.assignments.all())
    own = next((a for a in assignments if a.annotator_id == annotator.id), None)
    others = [a for a in assignments if a is not own]
    leases = [a for a in others if a.state == Assignment.State.OPEN and a.expires_at > now]
    live = own is not None and own.expires_at > now
    if task.needed <= (0 if live else len(leases)):
        return None

    expires_at = now + timedelta(minutes=annotator.study.definition.lease_minutes)
    if own:
        own.expires_at = expires_at
        own.save(update_fields=["expires_at"])
        return own
    counted = [a for a in others if a.state == Assignment.State.COUNTED]
    return Assignment.objects.create(
        annotator=annotator,
        task=task,
        order=draw_order(task.systems, [a.order for a in counted + leases]),
        leased_at=now,
        expires_at=expires_at,
    )


def draw_order(systems: list[str], used: list[list[str]]) -> list[str]:
    """Draw one of the least used rotations, so that each system takes each place in turn."""
    firsts = Counter(order[0] for order in used)
    fewest = min(firsts[system] for system in systems)
    start = secrets.choice([n for n, system in enumerate(systems) if firsts[system] == fewest])
    return systems[start:] + systems[:start]
