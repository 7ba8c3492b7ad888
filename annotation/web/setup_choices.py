"""What the review page's form says: the column mapping, the template and the plan."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from annotation.errors import InputError
from annotation.formats.definition import Definition, parse_definition
from annotation.formats.study_templates import TEMPLATES, StudyTemplate
from annotation.formats.survey import Survey, count_tasks

_ROLES = {
    "item": "Item id",
    "source": "Source",
    "system": "System",
    "output": "Output",
    "reference": "Reference",
}
# An option's value is this and a column's name; alone it means none, and "" means as detected.
_CHOSEN = "="


@dataclass(frozen=True)
class Workload:
    tasks: int
    answers: int
    judgments: int


def read_columns(form: QueryDict) -> dict[str, str]:
    chosen = {role: form.get(f"column-{role}", "") for role in _ROLES}
    return {role: value.removeprefix(_CHOSEN) for role, value in chosen.items() if value}


def describe_mapping(
    form: QueryDict, columns: Sequence[str], survey: Survey | None
) -> list[dict[str, Any]]:
    """Return each role's menu."""
    layouts = survey.sample.layouts if survey else []
    menus = []
    for role, label in _ROLES.items():
        chosen = form.get(f"column-{role}", "")
        found = ", ".join(dict.fromkeys(filter(None, (f.mapping.get(role) for f in layouts))))
        automatic = "Detect" if chosen or not survey else f"{found or 'None'} (detected)"
        options = [("", automatic), *((_CHOSEN + column, column) for column in columns)]
        options += [(_CHOSEN, "None")] * (role == "reference")
        menus.append({"role": role, "label": label, "chosen": chosen, "options": options})
    return menus


def explain_misfit(template: StudyTemplate, survey: Survey) -> str:
    """Say why the template cannot be used with these outputs, or return "" if it can."""
    need = parse_definition({"name": "trial", "questions": template.questions}).outputs_needed
    if need and survey.most_outputs < need.start:
        return f"Needs {need.start} outputs for an item, and yours have {survey.most_outputs}."
    if template.needs_source and not survey.has_sources:
        return "Needs a source to judge against, and yours are empty."
    return ""


def choose_template(form: QueryDict, survey: Survey) -> str:
    """Return the form's template if it fits, and otherwise the likeliest that does, if any."""
    likeliest = ["preference", "chat"]
    keys = [key for key in [form.get("template", ""), *likeliest] if key in TEMPLATES]
    return next((key for key in keys if not explain_misfit(TEMPLATES[key], survey)), "")


def read_definition(form: QueryDict, survey: Survey, *, name: str, title: str) -> Definition:
    key = choose_template(form, survey)
    if not key:
        raise InputError("No template fits: add another system's outputs, or map the source.")
    template = TEMPLATES[key]
    compare = form.get("compare") if key == "preference" else "all"
    plan = {}
    if compare == "baseline":
        plan["baseline"] = form.get("baseline")
    elif compare == "sample":
        plan["per_item"] = form.get("per_item")
    return parse_definition(
        {
            "name": name,
            "title": title,
            "instructions": template.instructions,
            "questions": template.questions,
            "annotators_per_task": form.get("annotators_per_task", "3"),
            "plan": plan,
        }
    )


def measure_workload(survey: Survey, definition: Definition) -> Workload:
    """No template rates two outputs on a screen, so an answer has a judgment per question."""
    tasks = count_tasks(survey, definition)
    answers = tasks * definition.annotators_per_task
    asked = sum(question.kind != "comment" for question in definition.questions)
    return Workload(tasks, answers, answers * asked)
