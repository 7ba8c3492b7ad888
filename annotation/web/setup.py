"""A new study: dropping files, reviewing them, previewing the screen and starting."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.errors import InputError
from annotation.formats.definition import Definition
from annotation.formats.markup import render_instructions
from annotation.formats.outputs import list_columns
from annotation.formats.study_templates import TEMPLATES
from annotation.formats.survey import Survey, suggest_title
from annotation.models import Researcher
from annotation.selectors.uploads import get_uploads, load_files, survey_uploads
from annotation.services import studies, uploads
from annotation.web import setup_choices as choices
from annotation.web.pages import get_caller, read_uploads

_PREVIEWED_ITEMS = 3
_PREVIEWED_SYSTEMS = 3


def take_files(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "new_study.html")
    try:
        batch = uploads.store_uploads(caller=get_caller(request), files=read_uploads(request))
    except InputError as error:
        return render(request, "new_study.html", {"problems": error.problems}, status=400)
    return redirect("review-files", batch)


def review_files(request: HttpRequest, batch: UUID) -> HttpResponse:
    """The choices are in the address, so that a reload or a preview loses none."""
    caller, posted = get_caller(request), request.method == "POST"
    form = request.POST if posted else request.GET
    action = form.get("action") if posted else ""
    if posted and action not in ("start", "draft"):
        route = "preview-files" if action == "preview" else "review-files"
        get_uploads(caller, batch)
        return redirect(f"{reverse(route, args=[batch])}?{_encode_choices(form)}")
    context = _describe_review(caller, batch, form)
    if posted and not context["faults"] and not context["objections"]:
        try:
            return _create_study(request, batch, context["definition"], start=action == "start")
        except InputError as error:
            context["problems"] = error.problems
    return render(request, "setup/review.html", context, status=400 if posted else 200)


def preview_files(request: HttpRequest, batch: UUID) -> HttpResponse:
    caller = get_caller(request)
    context = _describe_review(caller, batch, request.GET)
    back = f"{reverse('review-files', args=[batch])}?{_encode_choices(request.GET)}"
    if context["faults"] or context["objections"]:
        return redirect(back)
    definition = context["definition"]
    sample = context["survey"].sample
    tasks = studies.rehearse_study(caller=caller, definition=definition, output_set=sample)
    config = {
        "token": "",
        "preview": {"tasks": tasks, "back": back},
        "title": definition.title,
        "instructions_html": render_instructions(definition.instructions),
    }
    return render(request, "annotate/page.html", {"title": definition.title, "config": config})


@require_POST
def discard_files(request: HttpRequest, batch: UUID) -> HttpResponse:
    uploads.discard_uploads(caller=get_caller(request), batch=batch)
    return redirect("new-study")


def _create_study(
    request: HttpRequest, batch: UUID, definition: Definition, *, start: bool
) -> HttpResponse:
    study, job = uploads.create_from_uploads(
        caller=get_caller(request),
        batch=batch,
        definition=definition,
        columns=choices.read_columns(request.POST),
        start=start,
    )
    if job:
        return redirect("import", study.name, job.id)
    if start:
        messages.success(request, "The study is running. Send each person their own link.")
        return redirect("annotators", study.name)
    messages.success(request, "The draft is saved. Change what you like, then start the study.")
    return redirect("settings", study.name)


def _describe_review(caller: Researcher, batch: UUID, form: QueryDict) -> dict[str, Any]:
    """``faults`` are in the files or their mapping, and ``objections`` in the other choices."""
    stored = get_uploads(caller, batch)
    names = list(stored.values_list("name", flat=True))
    context = {"batch": batch, "names": names, "form": form, "faults": [], "objections": []}
    columns: list[str] = []
    survey = None
    try:
        survey = survey_uploads(caller, batch, choices.read_columns(form))
    except InputError as error:
        context["faults"] = error.problems
        for file in load_files(stored):
            with suppress(InputError):  # Why the file cannot be read is among the faults.
                columns += list_columns(file)
    if survey:
        columns = [column for layout in survey.sample.layouts for column in layout.columns]
        title = form.get("title", suggest_title(names, survey.sample.systems))
        context |= _describe_design(form, survey, title)
    menus = choices.describe_mapping(form, list(dict.fromkeys(columns)), survey)
    return context | {"survey": survey, "mapping": menus if columns else []}


def _describe_design(form: QueryDict, survey: Survey, title: str) -> dict[str, Any]:
    systems = survey.sample.systems[:_PREVIEWED_SYSTEMS]
    design: dict[str, Any] = {
        "title": title,
        "chosen": choices.choose_template(form, survey),
        "cards": [(key, t, choices.explain_misfit(t, survey)) for key, t in TEMPLATES.items()],
        "previewed": systems,
        "rows": [
            (item, [item.outputs.get(system) for system in systems])
            for item in survey.sample.items[:_PREVIEWED_ITEMS]
        ],
    }
    try:
        name = studies.suggest_name(title)
        design["definition"] = choices.read_definition(form, survey, name=name, title=title)
        design["workload"] = choices.measure_workload(survey, design["definition"])
    except InputError as error:
        design["objections"] = error.problems
    return design


def _encode_choices(form: QueryDict) -> str:
    kept = form.copy()
    for field in ("csrfmiddlewaretoken", "action"):
        kept.pop(field, None)
    return kept.urlencode()
