"""A study's Results page."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from annotation.models import Study
from annotation.selectors.results import load_document
from annotation.services.results import ensure_fresh
from annotation.web.pages import render_study, study_view


@study_view
def show_results(request: HttpRequest, study: Study) -> HttpResponse:
    freshness = ensure_fresh(study)
    document = load_document(study) or {"questions": {}}
    sections = [
        {"question": question, "results": found, "rows": _list_rows(found)}
        for question in study.definition.questions
        if (found := document["questions"].get(question.id)) and found["judgments"]
    ]
    return render_study(
        request, study, "results", freshness=freshness, document=document, sections=sections
    )


def _list_rows(results: dict[str, Any]) -> list[dict[str, Any]]:
    figure, (low, high) = (
        ("win_rate", (0, 1)) if results["kind"] == "pairwise" else ("mean", results["scale"])
    )

    def place(value: float | None) -> float | None:
        return None if value is None else round(100 * (value - low) / (high - low), 2)

    return [
        {
            **system,
            "name": name,
            "bar": {end: place(system[figure][end]) for end in ["value", "low", "high"]},
        }
        for name, system in results["systems"].items()
    ]
