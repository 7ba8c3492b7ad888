"""Moves a definition into the settings form and back. The definition does the validating."""

from typing import Any

from django.http import QueryDict

from annotation.formats.definition import Definition
from annotation.formats.design import OWN_KEYS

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
    if "design" in form:
        given["design"] = _read_design(form) | {"steps": given["design"]["steps"]}
    if "design-steps" in form:
        lines = [
            line.rpartition(":")
            for line in form.get("design-steps", "").splitlines()
            if line.strip()
        ]
        given["design"]["steps"] = [{"system": s, "step": step.strip()} for s, _, step in lines]
    return given


def _read_design(form: QueryDict) -> dict[str, Any]:
    kind = form.get("design", "")
    keys = next((own for known, own in OWN_KEYS.items() if known == kind), set())
    design: dict[str, Any] = {key: form.get(f"design-{key}", "").strip() or None for key in keys}
    if "close" in keys:
        design["close"] = "design-close" in form
    if kind != "fixed":
        design["question"] = form.get("design-question", "").strip() or None
    return design | {"kind": kind}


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
