"""What an annotator is sent.

Every field is listed here by hand. Nothing may name a system, an item or another person, or
differ between a check and a task.
"""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from annotation.errors import NotFoundError
from annotation.formats.markup import render_instructions, render_text
from annotation.models import Annotator, Assignment, Item, Judgment, Output, Study, Task
from annotation.questions.base import Shown, Values
from annotation.selectors.schedule import count_extras_ahead
from annotation.selectors.training import find_step

Screen = dict[str, Any]
Content = dict[str, Any]
"""A screen's texts: source, messages, references, and outputs by name."""

_TRAINING = (Assignment.Role.PRACTICE, Assignment.Role.QUALIFICATION)
_COUNTED_EXACTLY = 200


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


def list_own_judgments(annotator: Annotator, task: Task, order: list[str]) -> QuerySet[Judgment]:
    """Match what the person now says of this task, and of its outputs wherever they rated them."""
    return Judgment.objects.filter(
        annotator=annotator,
        item_id=task.item_id,
        subject__in=[name_subject({"system": system}, task) for system in ["", *order]],
        current=True,
        assignment__isnull=False,
    )


def describe_item(item: Item) -> Content:
    return {"source": item.source, "messages": item.messages, "references": item.references}


def load_content(task: Task, order: Sequence[str]) -> Content:
    outputs = Output.objects.filter(item_id=task.item_id, system__name__in=order)
    rows = list(
        outputs.values_list(
            "system__name", "text", "item__source", "item__messages", "item__references"
        )
    )
    item = dict(zip(["source", "messages", "references"], rows[0][2:], strict=True))
    return item | {"outputs": {row[0]: row[1] for row in rows}}


def describe_state(annotator: Annotator, state: str) -> Screen:
    study = annotator.study
    screen: Screen = {
        "state": state,
        "progress": _describe_progress(annotator, finished=state == "done"),
        "previous": _find_answered(annotator, annotator.answered),
    }
    if state == "consent":
        html = render_instructions(study.definition.consent)
        screen["consent"] = {"version": study.consent_version, "html": html}
    elif state == "background":
        screen["background"] = [
            {"id": question.id, "text": question.text, "options": question.options}
            for question in study.definition.background
            if question.id not in annotator.background
        ]
    elif state == "wait":
        screen["can_leave"] = annotator.recruited
    return screen


def describe_assignment(annotator: Annotator, assignment: Assignment) -> Screen:
    task, order = assignment.task, assignment.order
    content = load_content(task, order) if task else assignment.case or {}
    screen = _describe_task(annotator.study, content, order, str(assignment.id))
    if assignment.role in _TRAINING:
        step = find_step(annotator)
        screen |= {"stage": assignment.role, "can_skip": False}
        screen["progress"] = (
            {"done": step.done, "total": step.total} if step else screen["progress"]
        )
        return screen | ({"notice": step.notice} if step and step.notice else {})
    number = assignment.number or annotator.answered + 1
    return screen | {
        "answered": assignment.number is not None,
        "can_skip": screen["can_skip"] and assignment.number is None,
        "answers": _restore_answers(annotator, assignment),
        "progress": _describe_progress(annotator, finished=False),
        "previous": _find_answered(annotator, number - 1),
        "following": _find_answered(annotator, number + 1),
    }


def describe_preview(study: Study, *, count: int = 5) -> list[Screen]:
    """Return the study's first screens, without leasing them."""
    tasks = list(study.tasks.order_by("position")[:count])
    return [
        _describe_task(study, load_content(task, task.systems), task.systems, f"preview-{number}")
        | {"progress": {"done": number, "total": len(tasks)}}
        for number, task in enumerate(tasks)
    ]


def _describe_task(study: Study, content: Content, order: Sequence[str], key: str) -> Screen:
    definition = study.definition
    display = definition.display

    def show(text: str) -> dict[str, str]:
        return {"text": text, "html": render_text(text, display.format)}

    return {
        "state": "task",
        "assignment": key,
        "stage": "main",
        "format": display.format,
        "instructions_version": study.instructions_version,
        "questions": [question.describe() for question in definition.questions],
        "item": {
            "source": content["source"],
            "html": render_text(content["source"], display.format),
            "messages": [{"role": m["role"], **show(m["content"])} for m in content["messages"]],
            "references": [show(text) for text in content["references"] if display.reference],
        },
        "outputs": [
            {"label": label, **show(content["outputs"][name])}
            for label, name in label_outputs(order).items()
        ],
        "can_skip": display.skipping,
        "answered": False,
        "answers": {},
        "progress": {"done": 0, "total": 0},
        "previous": None,
        "following": None,
    }


def _restore_answers(annotator: Annotator, assignment: Assignment) -> dict[str, Any]:
    questions, shown = annotator.study.definition.questions, label_outputs(assignment.order)
    by_question: dict[str, list[Values]] = {}
    if assignment.task:
        for judgment in list_own_judgments(annotator, assignment.task, assignment.order).values():
            by_question.setdefault(judgment["question"], []).append(dict(judgment))
    elif assignment.answers:
        # By the same road as a task's, so that they come back in the same form.
        by_question = {q.id: q.read_answer(assignment.answers.get(q.id), shown) for q in questions}
    return {
        question.id: question.restore_answer(by_question[question.id], shown)
        for question in questions
        if by_question.get(question.id)
    }


def _describe_progress(annotator: Annotator, *, finished: bool) -> dict[str, int]:
    """The total is the most that this person could yet be given; others' work shrinks it."""
    done, study = annotator.answered, annotator.study
    if finished:
        return {"done": done, "total": done}
    # Counting is exact but grows with the study, so a long way from the end it is estimated.
    ahead = study.task_count - annotator.cursor
    if ahead <= _COUNTED_EXACTLY:
        unfilled = study.tasks.filter(needed__gt=0, position__gte=annotator.cursor)
        seen = annotator.assignments.exclude(state=Assignment.State.OPEN)
        ahead = unfilled.exclude(Exists(seen.filter(task=OuterRef("id")))).count()
    most = min(study.task_count, study.definition.recruiting.tasks_per_person or study.task_count)
    ahead = max(min(ahead, most - annotator.tasks_done), 0)
    return {"done": done, "total": done + ahead + count_extras_ahead(annotator, ahead)}


def _find_answered(annotator: Annotator, number: int) -> str | None:
    if not 1 <= number <= annotator.answered:
        return None
    ids = Assignment.objects.filter(annotator=annotator, number=number).values_list("id", flat=True)
    return str(ids.get())
