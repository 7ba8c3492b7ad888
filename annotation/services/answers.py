"""Storing an annotator's answer."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Length
from django.utils import timezone

from annotation.errors import ConflictError, InputError
from annotation.formats.definition import Definition
from annotation.models import Annotator, Assignment, Judgment, Output, Study, Task
from annotation.models.judgments import SURPLUS
from annotation.questions.base import Values
from annotation.selectors import screens
from annotation.services import results
from annotation.services.locks import lock_annotator


def submit_answer(
    *,
    annotator: Annotator,
    assignment_id: UUID,
    answers: Mapping[str, Any],
    seconds: float | None = None,
    revision: bool = False,
) -> None:
    """Store the answers durably, or raise and store nothing. Sending them again is harmless.

    ``revision`` says that the person means these answers now, even if they were the last sent for
    this task. Without it, a delayed repeat could undo a rating changed since in another task.
    """
    with transaction.atomic():
        annotator = lock_annotator(annotator)
        assignment = screens.get_assignment(annotator, assignment_id)
        judgments = read_answers(annotator.study.definition, answers, assignment.order)
        if revision or assignment.answers != answers:
            is_new = assignment.number is None
            # Work already on screen when a study closes is paid for, so it is still taken.
            if annotator.study.state == Study.State.CLOSED and not is_new:
                raise ConflictError("This study has closed, so answers can no longer be changed.")
            if is_new:
                _complete(annotator, assignment, seconds)
            assignment.answers = answers
            assignment.save()
            _store(annotator, assignment, judgments)
    results.request_results(annotator.study_id)


def read_answers(
    definition: Definition, answers: Mapping[str, Any], order: list[str]
) -> list[Values]:
    """Check that every question is answered, and return the judgments that the answers make."""
    known = [question.id for question in definition.questions]
    if answers.keys() - known:
        raise InputError(f"Answer only this study's questions: {', '.join(known)}.")
    shown = screens.label_outputs(order)
    return [
        {"question": question.id, "kind": question.kind, **values}
        for question in definition.questions
        for values in question.read_answer(answers.get(question.id), shown)
    ]


def _complete(annotator: Annotator, assignment: Assignment, seconds: float | None) -> None:
    # First come, first counted, even if the lease had expired.
    unfilled = Task.objects.filter(id=assignment.task_id, needed__gt=0)
    counted = not annotator.excluded and unfilled.update(needed=F("needed") - 1)
    assignment.state = Assignment.State.COUNTED if counted else Assignment.State.SURPLUS
    # Taken under the task's lock, so that these times give the order in which answers counted.
    assignment.answered_at = timezone.now()
    elapsed = (assignment.answered_at - assignment.leased_at).total_seconds()
    assignment.seconds = round(elapsed if seconds is None else min(seconds, elapsed), 2)
    annotator.answered += 1
    assignment.number = annotator.answered
    if annotator.lease_id == assignment.id:
        annotator.lease_id = None
    annotator.save(update_fields=["answered", "lease_id"])


def _store(annotator: Annotator, assignment: Assignment, judgments: list[Values]) -> None:
    task = assignment.task
    stored = Judgment.objects.filter(
        annotator=annotator, item_id=task.item_id, current=True, assignment__isnull=False
    )
    current = {(judgment.question, judgment.subject): judgment for judgment in stored}
    surplus = SURPLUS if assignment.state == Assignment.State.SURPLUS else ""
    outputs = Output.objects.filter(item_id=task.item_id, system__name__in=assignment.order)
    sizes = dict(outputs.values_list("system__name", Length("text")))
    now = timezone.now()
    replaced, added = [], []
    for values in judgments:
        subject = screens.name_subject(values, task)
        earlier = current.pop((values["question"], subject), None)
        # A rating counts if any of the tasks that showed its output does.
        excluded = surplus if earlier is None or earlier.excluded else ""
        if earlier:
            unchanged = all(getattr(earlier, field) == value for field, value in values.items())
            if unchanged and earlier.excluded == excluded:
                continue
            replaced.append(earlier.id)
        judgment = Judgment(
            study_id=task.study_id,
            item_id=task.item_id,
            annotator=annotator,
            assignment=assignment,
            subject=subject,
            seconds=assignment.seconds,
            submitted_at=now,
            excluded=excluded,
            lengths=[sizes[name] for name in _list_systems(values, assignment)],
            **values,
        )
        added.append(judgment)
    # What is left of this task's own judgments is a comment that has been taken back.
    replaced += [j.id for j in current.values() if j.subject == screens.name_subject({}, task)]
    Judgment.objects.filter(id__in=replaced).update(current=False)
    Judgment.objects.bulk_create(added)


def _list_systems(values: Values, assignment: Assignment) -> list[str]:
    return [values["system"]] if values.get("system") else assignment.order
