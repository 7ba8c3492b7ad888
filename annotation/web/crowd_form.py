"""Moves a definition into the Recruiting form and back. The definition does the validating."""

from collections.abc import Sequence
from typing import Any

from django.http import QueryDict

from annotation.formats.crowd import Codes
from annotation.formats.definition import Definition
from annotation.questions import Question

Keys = dict[str, Any]


def read_form(form: QueryDict, definition: Definition) -> Keys:
    """Return the definition's keys, with the form's changes."""

    def get(*names: str) -> Keys:
        return {name: value for name in names if (value := form.get(name, "").strip())}

    def read_cases(group: str) -> list[Keys]:
        return [_read_case(form, key, definition.questions) for key in form.getlist(group)]

    recruiting = get("platform", "parameter", "workspace_id", "participants", "tasks_per_person")
    recruiting |= get("pay", "pay_per", "currency") | {
        "open_link": "open_link" in form,
        # The box is hidden for other platforms, where it could not be cleared.
        "secured": "secured" in form and form.get("platform") == "prolific",
        "codes": {outcome: form.get(f"code-{outcome}", "") for outcome in Codes.model_fields},
    }
    return definition.model_dump(mode="json") | {
        "recruiting": recruiting,
        "display": get("format") | {flag: flag in form for flag in ["reference", "skipping"]},
        "consent": _read_text(form.get("consent", "")),
        "background": [_read_background(form, key) for key in form.getlist("background")],
        "practice": read_cases("practice"),
        "qualification": get("pass_mark") | {"cases": read_cases("qualification")},
        "checks": get("every", "repeat_every", "stop_after")
        | {"generate": "generate" in form, "cases": read_cases("checks")},
    }


def lay_out_cases(keys: Keys, definition: Definition) -> Keys:
    """Return each group's cases and a blank one, with a field for every question and output."""
    needed, show = definition.outputs_needed, definition.plan.show
    shown = show if isinstance(show, int) else needed[-1] if needed else 4 if show else 1

    def lay_out(key: str, case: Keys) -> Keys:
        expect = {_fold(name): value for name, value in case.get("expect", {}).items()}
        others = case.get("others", [])
        return case | {
            "key": key,
            "others": others + [""] * (shown - 2 - len(others)),
            "answers": [(q, expect.get(_fold(q.id), "")) for q in definition.questions],
        }

    groups = {
        "practice": keys["practice"],
        "qualification": keys["qualification"]["cases"],
        "checks": keys["checks"]["cases"],
    }
    return {"blank": lay_out("NEW", {})} | {
        group: [lay_out(f"{group}{number}", case) for number, case in enumerate(cases)]
        for group, cases in groups.items()
    }


def _read_case(form: QueryDict, key: str, questions: Sequence[Question]) -> Keys:
    fields = ["source", "better", "worse", "feedback"]
    case: Keys = {field: _read_text(form.get(f"{key}-{field}", "")) for field in fields}
    expect = {}
    for number, question in enumerate(questions):
        given = form.getlist(f"{key}-expect{number}")
        if filled := [value for value in given if value.strip()]:
            # One end of a range alone means exactly that rating.
            expect[question.id] = [filled[0], filled[-1]] if len(given) > 1 else filled[0]
    return case | {
        "others": [_read_text(text) for text in form.getlist(f"{key}-others") if text.strip()],
        "expect": expect,
        "kind": form.get(f"{key}-kind", "accuracy"),
    }


def _read_background(form: QueryDict, key: str) -> Keys:
    def read_lines(field: str) -> list[str]:
        return [
            line for line in _read_text(form.get(f"{key}-{field}", "")).split("\n") if line.strip()
        ]

    question: Keys = {field: form.get(f"{key}-{field}", "") for field in ["id", "text"]}
    return question | {"options": read_lines("options"), "accept": read_lines("accept")}


def _read_text(text: str) -> str:
    return text.replace("\r\n", "\n")


def _fold(key: str) -> str:
    return "_".join(key.lower().split())
