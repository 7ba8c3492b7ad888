"""A study's Recruiting page."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.errors import ConflictError, InputError
from annotation.formats.definition import parse_definition
from annotation.models import Role, Study
from annotation.selectors.access import require_role
from annotation.selectors.links import make_open_link
from annotation.services import recruiting, studies
from annotation.web.crowd_form import Keys, lay_out_cases, read_form
from annotation.web.pages import get_caller, get_origin, render_study, study_view

_ENDINGS = {
    "finished": "Finished",
    "no_work": "No work left",
    "declined": "Declined consent",
    "failed": "Did not qualify",
    "stopped": "Stopped by checks",
}


@never_cache
@study_view
def edit_recruiting(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method != "POST":
        return _render(request, study, study.definition.model_dump(mode="json"), problems=[])
    require_role(get_caller(request), study, Role.EDITOR)
    form = read_form(request.POST, study.definition)
    try:
        definition = parse_definition(form)
        studies.redefine_study(caller=get_caller(request), study=study, definition=definition)
    except (ConflictError, InputError) as error:
        study.refresh_from_db()
        return _render(request, study, form, problems=str(error).splitlines())
    messages.success(request, "The changes are saved.")
    return redirect("recruiting", study.name)


@require_POST
@study_view
def renew_open_link(request: HttpRequest, study: Study) -> HttpResponse:
    recruiting.renew_open_link(caller=get_caller(request), study=study)
    messages.success(request, "This is the new link. The old one no longer works.")
    return redirect("recruiting", study.name)


def _render(request: HttpRequest, study: Study, form: Keys, *, problems: list[str]) -> HttpResponse:
    codes = form["recruiting"]["codes"]
    return render_study(
        request,
        study,
        "recruiting",
        form=form,
        problems=problems,
        cases=lay_out_cases(form, study.definition),
        codes=[(outcome, label, codes[outcome]) for outcome, label in _ENDINGS.items()],
        link=make_open_link(study, origin=get_origin(request)),
        places_taken=recruiting.count_places_taken(study),
        consents=study.wordings.filter(kind="consent").order_by("-version"),
    )
