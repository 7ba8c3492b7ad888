"""A study's Results page, and its figures and tables as files."""

from datetime import datetime
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.text import slugify

from annotation.charts.distributions import Distributions, lay_out_distributions
from annotation.charts.heat_map import HeatMap, lay_out_heat_map
from annotation.charts.measures import Measure, choose_measure
from annotation.charts.ranking import Ranking, lay_out_ranking
from annotation.errors import NotFoundError
from annotation.formats.table_files import write_csv, write_latex
from annotation.models import Study
from annotation.selectors.results import load_document
from annotation.services.results import ensure_fresh
from annotation.web.pages import render_study, send_file, study_view
from annotation.web.results_evidence import Section, gather_evidence
from annotation.web.results_tables import TABLES

_TABLE_FILES = {
    "csv": (write_csv, "text/csv; charset=utf-8"),
    "tex": (write_latex, "application/x-tex; charset=utf-8"),
}
_FIGURE_FILES = {"svg": "image/svg+xml", "pdf": "application/pdf"}


@study_view
def show_results(request: HttpRequest, study: Study) -> HttpResponse:
    freshness = ensure_fresh(study)
    version = (freshness.as_of, study.definition.model_dump_json(), reverse("studies"))
    question, measure = request.GET.get("question", ""), request.GET.get("measure", "")
    body = _render_body(study, version, question, measure)
    return render_study(request, study, "results", freshness=freshness, **body)


@study_view
def download_result(
    request: HttpRequest, study: Study, part: str, extension: str
) -> HttpResponseBase:
    sections = _list_sections(study, load_document(study))
    wanted = request.GET.get("question")
    section = next((one for one in sections if wanted in (None, one.id)), None)
    measure = choose_measure(section.results, request.GET.get("measure", "")) if section else None
    if not section or not measure:
        raise NotFoundError("That question has no figures.")
    name = f"{study.name}-{slugify(section.id) or 'question'}-{part}.{extension}"
    if extension in _TABLE_FILES and part in TABLES:
        write, content_type = _TABLE_FILES[extension]
        table = TABLES[part](section.results, measure)
        return send_file([write(table)], name=name, content_type=content_type)
    if extension in _FIGURE_FILES and (layout := _lay_out(part, section, measure)):
        from annotation.charts.drawing import draw_figure

        drawn = draw_figure(layout, title=section.heading, extension=extension)
        return send_file([drawn], name=name, content_type=_FIGURE_FILES[extension])
    raise NotFoundError("That question has no such figure or table.")


# An open page asks again every few seconds, mostly for results that have not changed.
@lru_cache(maxsize=16)
def _render_body(
    study: Study, _version: tuple[datetime | None, str, str], question: str, measure: str
) -> dict[str, Any]:
    document = load_document(study)
    sections = _list_sections(study, document)
    if not document or not sections:
        return {"excluded": document["excluded"] if document else 0}
    section = next((one for one in sections if one.id == question), sections[0])
    examples = reverse("examples", args=[study.name])
    context = {
        "study": study,
        "verdicts": [(one, f"?{urlencode({'question': one.id})}") for one in sections],
        "current": section.id,
        "evidence": gather_evidence(section, measure=measure, examples=examples),
    }
    body = render_to_string("results/page.html", context)
    return {"body": body, "judgments": document["judgments"], "excluded": document["excluded"]}


def _list_sections(study: Study, document: dict[str, Any] | None) -> list[Section]:
    """List the judged questions: the study's own in order, then any that were only imported."""
    found = document["questions"] if document else {}
    sections = {
        one.id: Section(one.id, one.text, found[one.id], getattr(one, "labels", {}))
        for one in study.definition.questions
        if one.id in found
    }
    for question, results in found.items():
        sections.setdefault(question, Section(question, question, results))
    return [section for section in sections.values() if section.results["judgments"]]


def _lay_out(
    part: str, section: Section, measure: Measure
) -> Ranking | HeatMap | Distributions | None:
    if part == "ranking":
        return lay_out_ranking(section.results, measure)
    if part == "head-to-head":
        return lay_out_heat_map(section.results)
    if part == "distributions":
        return lay_out_distributions(section.results, section.labels)
    return None
