"""A study's Settings page."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotation.errors import ConflictError, InputError
from annotation.formats.definition import parse_definition
from annotation.formats.outputs import read_outputs
from annotation.models import Study
from annotation.questions.plans import MOST_SHOWN
from annotation.services import outputs, studies
from annotation.web.definition_form import BLANK_QUESTION, fill_form, read_form
from annotation.web.pages import get_caller, read_uploads, render_study, study_view


@study_view
def edit_settings(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method != "POST":
        return _render(request, study)
    form = read_form(request.POST, study.definition)
    try:
        definition = parse_definition(form)
        studies.redefine_study(caller=get_caller(request), study=study, definition=definition)
    except (ConflictError, InputError) as error:
        study.refresh_from_db()
        return _render(request, study, form=form, problems=str(error).splitlines())
    messages.success(request, "The settings are saved.")
    return redirect("overview", study.name)


@require_POST
@study_view
def add_outputs(request: HttpRequest, study: Study) -> HttpResponse:
    try:
        output_set = read_outputs(read_uploads(request))
        added = outputs.add_outputs(caller=get_caller(request), study=study, output_set=output_set)
    except InputError as error:
        return _render(request, study, problems=error.problems)
    for warning in output_set.warnings:
        messages.warning(request, warning)
    messages.success(request, f"Added {added.outputs:,} outputs and {added.tasks:,} tasks.")
    return redirect("overview", study.name)


@require_POST
@study_view
def delete_study(request: HttpRequest, study: Study) -> HttpResponse:
    confirmation = request.POST.get("confirmation", "")
    try:
        studies.delete_study(caller=get_caller(request), study=study, confirmation=confirmation)
    except InputError as error:
        return _render(request, study, problems=error.problems)
    messages.success(request, "The study is deleted.")
    return redirect("studies")


def _render(request: HttpRequest, study: Study, **context: Any) -> HttpResponse:
    context.setdefault("form", fill_form(study.definition))
    context["systems"] = study.systems.order_by("name").values_list("name", flat=True)
    context["sizes"] = [str(size) for size in range(1, MOST_SHOWN + 1)]
    frozen = studies.is_frozen(study)
    return render_study(request, study, "settings", frozen=frozen, blank=BLANK_QUESTION, **context)
