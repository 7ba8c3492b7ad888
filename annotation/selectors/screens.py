"""What an annotator is sent.

Every field is listed here by hand. Nothing may name a system, an item or another person.
"""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef

from annotation.errors import NotFoundError
from annotation.formats.definition import Definition
from annotation.formats.markup import render_plain
from annotation.models import Annotator, Assignment, Judgment, Output, Study, Task
from annotation.questions.base import Shown, Values

Screen = dict[str, Any]


def label_outputs(order: Sequence[str]) -> Shown:
    return dict(zip(ascii_uppercase, order, strict=False))


def name_subject(values: Values, task: Task) -> str:
    """A rating is of one output wherever it appears; any other judgment is of its task."""
    return f"system {values['system']}" if values.get("system") else f"task {task.id}"


def get_assignment(annotator: Annotator, assignment_id: UUID) -> Assignment:
    assignments = Assignment.objects.select_related("task")
    assignment = assignments.filter(id=assignment_id, annotator=annotator).first()
    if assignment is None:
        raise NotFoundError("You have no such assignment.")
    return assignment


def describe_state(annotator: Annotator, state: str) -> Screen:
    return {
        "state": state,
        "progress": _describe_progress(annotator, finished=state == "done"),
        "previous": _find_answered(annotator, annotator.answered),
    }


def describe_assignment(annotator: Annotator, assignment: Assignment) -> Screen:
    definition = annotator.study.definition
    number = assignment.number or annotator.answered + 1
    return {
        **_describe_task(definition, assignment.task, assignment.order),
        "assignment": str(assignment.id),
        "answered": assignment.number is not None,
        "answers": _restore_answers(definition, annotator, assignment),
        "progress": _describe_progress(annotator, finished=False),
        "previous": _find_answered(annotator, number - 1),
        "following": _find_answered(annotator, number + 1),
    }


def describe_preview(study: Study, *, count: int = 5) -> list[Screen]:
    """Return the study's first screens, without leasing them."""
    tasks = list(study.tasks.order_by("position")[:count])
    return [
        {
            **_describe_task(study.definition, task, task.systems),
            "assignment": f"preview-{number}",
            "answered": False,
            "answers": {},
            "progress": {"done": number, "total": len(tasks)},
            "previous": None,
            "following": None,
        }
        for number, task in enumerate(tasks)
    ]


def _describe_task(definition: Definition, task: Task, order: Sequence[str]) -> Screen:
    outputs = Output.objects.filter(item_id=task.item_id, system__name__in=order)
    rows = list(outputs.values_list("system__name", "text", "item__source"))
    return _describe_texts(definition, rows[0][2], {name: text for name, text, _ in rows}, order)


def _describe_texts(
    definition: Definition, source: str, texts: Mapping[str, str], order: Sequence[str]
) -> Screen:
    return {
        "state": "task",
        "questions": [question.describe() for question in definition.questions],
        "item": {"source": source, "html": render_plain(source)},
        "outputs": [
            {"label": label, "text": texts[system], "html": render_plain(texts[system])}
            for label, system in label_outputs(order).items()
        ],
    }


def _restore_answers(
    definition: Definition, annotator: Annotator, assignment: Assignment
) -> dict[str, Any]:
    task = assignment.task
    subjects = [name_subject({"system": system}, task) for system in ["", *assignment.order]]
    stored = Judgment.objects.filter(
        annotator=annotator,
        item_id=task.item_id,
        subject__in=subjects,
        current=True,
        assignment__isnull=False,
    )
    by_question: dict[str, list[Values]] = {}
    for judgment in stored.values():
        by_question.setdefault(judgment["question"], []).append(dict(judgment))
    shown = label_outputs(assignment.order)
    return {
        question.id: question.restore_answer(by_question[question.id], shown)
        for question in definition.questions
        if question.id in by_question
    }


def _describe_progress(annotator: Annotator, *, finished: bool) -> dict[str, int]:
    """The total is the most that this person could yet be given; others' work shrinks it."""
    done = annotator.answered
    if finished:
        return {"done": done, "total": done}
    # Counting is exact but grows with the study, so a long way from the end it is estimated.
    ahead = annotator.study.task_count - annotator.cursor
    if ahead <= 200:
        unfilled = Task.objects.filter(
            study_id=annotator.study_id, needed__gt=0, position__gte=annotator.cursor
        )
        seen = Assignment.objects.filter(annotator=annotator, number__isnull=False)
        ahead = unfilled.exclude(Exists(seen.filter(task=OuterRef("id")))).count()
    return {"done": done, "total": min(done + ahead, max(annotator.study.task_count, done))}


def _find_answered(annotator: Annotator, number: int) -> str | None:
    if not 1 <= number <= annotator.answered:
        return None
    ids = Assignment.objects.filter(annotator=annotator, number=number).values_list("id", flat=True)
    return str(ids.get())
