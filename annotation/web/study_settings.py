"""A study's Settings page."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotation.errors import ConflictError, InputError
from annotation.formats.definition import parse_definition
from annotation.formats.design import SUMMARIES
from annotation.formats.study_file import pack_study
from annotation.models import Study
from annotation.questions.plans import MOST_SHOWN
from annotation.selectors.outputs import load_outputs
from annotation.services import studies
from annotation.web.definition_form import BLANK_QUESTION, fill_form, read_form
from annotation.web.pages import get_caller, render_study, send_file, study_view


@study_view
def edit_settings(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method != "POST":
        return render_settings(request, study)
    form = read_form(request.POST, study.definition)
    try:
        definition = parse_definition(form)
        studies.redefine_study(caller=get_caller(request), study=study, definition=definition)
    except (ConflictError, InputError) as error:
        study.refresh_from_db()
        return render_settings(request, study, form=form, problems=str(error).splitlines())
    messages.success(request, "The settings are saved.")
    return redirect("overview", study.name)


@require_POST
@study_view
def copy_study(request: HttpRequest, study: Study) -> HttpResponse:
    copy = studies.copy_study(caller=get_caller(request), study=study)
    messages.success(request, f"This is the copy, named {copy.name}. It is yours, and a draft.")
    return redirect("settings", copy.name)


@study_view
def download_study_file(request: HttpRequest, study: Study) -> HttpResponseBase:
    packed = pack_study(study.definition, load_outputs(study))
    return send_file([packed], name=f"{study.name}-study.zip", content_type="application/zip")


@require_POST
@study_view
def delete_study(request: HttpRequest, study: Study) -> HttpResponse:
    confirmation = request.POST.get("confirmation", "")
    try:
        studies.delete_study(caller=get_caller(request), study=study, confirmation=confirmation)
    except InputError as error:
        return render_settings(request, study, problems=error.problems)
    messages.success(request, "The study is deleted.")
    return redirect("studies")


def render_settings(request: HttpRequest, study: Study, **context: Any) -> HttpResponse:
    context.setdefault("form", fill_form(study.definition))
    context["systems"] = study.systems.order_by("name").values_list("name", flat=True)
    context["sizes"] = [str(size) for size in range(1, MOST_SHOWN + 1)]
    context["designs"] = SUMMARIES
    frozen = studies.is_frozen(study)
    return render_study(request, study, "settings", frozen=frozen, blank=BLANK_QUESTION, **context)
