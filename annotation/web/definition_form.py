"""Moves a definition into the settings form and back. The definition does the validating."""

from typing import Any

from django.http import QueryDict

from annotation.formats.definition import Definition

_PLAIN = ["title", "instructions", "annotators_per_task", "lease_minutes"]
BLANK_QUESTION = {"kind": "likert", "ties": True, "both_bad": True, "scale": [1, 5]}


def fill_form(definition: Definition) -> dict[str, Any]:
    return definition.model_dump(mode="json")


def read_form(form: QueryDict, definition: Definition) -> dict[str, Any]:
    """Return the definition with the form's changes. Questions stay if the form has none."""
    given = fill_form(definition)
    given |= {field: form.get(field, "").replace("\r\n", "\n") for field in _PLAIN}
    if "questions_editable" in form:
        given["questions"] = [_read_question(form, key) for key in form.getlist("question")]
        given["plan"] = _read_plan(form)
    return given


def _read_plan(form: QueryDict) -> dict[str, Any]:
    compare = form.get("compare", "all")
    return {
        "compare": compare,
        "baseline": form.get("baseline") if compare == "baseline" else None,
        "per_item": form.get("per_item") if compare == "sample" else None,
        "show": form.get("show") or None,
    }


def _read_question(form: QueryDict, key: str) -> dict[str, Any]:
    def get(field: str) -> str:
        return form.get(f"{key}-{field}", "").strip()

    question: dict[str, Any] = {"id": get("id"), "kind": get("kind"), "text": get("text")}
    if question["kind"] == "pairwise":
        question |= {flag: bool(get(flag)) for flag in ["ties", "both_bad", "graded"]}
    elif question["kind"] == "best_worst":
        question["ties"] = bool(get("shared"))
    elif question["kind"] == "comment":
        question["required"] = bool(get("required"))
    elif question["kind"] == "likert":
        lines = [line.partition(":") for line in get("labels").splitlines() if line.strip()]
        labels = {point.strip(): label for point, _, label in lines}
        question |= {"scale": [get("low"), get("high")], "labels": labels}
        question["better"] = "lower" if get("lower") else "higher"
    return question
