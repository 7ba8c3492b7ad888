"""A study's Annotators page."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotation.errors import InputError
from annotation.models import Role, Study
from annotation.selectors.access import get_role
from annotation.selectors.annotators import get_annotator, list_annotators
from annotation.selectors.links import make_personal_link
from annotation.services import annotators
from annotation.web.pages import get_caller, get_origin, paginate, render_study, study_view


@study_view
def show_annotators(request: HttpRequest, study: Study) -> HttpResponse:
    caller, problems = get_caller(request), []
    if request.method == "POST":
        lines = request.POST.get("names", "").replace(",", "\n").splitlines()
        try:
            names = [line for line in lines if line.strip()]
            annotators.invite_annotators(caller=caller, study=study, names=names)
        except InputError as error:
            problems = error.problems
        else:
            messages.success(request, "Send each person their own link.")
            return redirect("annotators", study.name)
    page = paginate(request, list_annotators(study), size=100)
    # A link lets its holder answer, which is more than a viewer may do.
    with_links = get_role(caller, study) >= Role.EDITOR
    origin = get_origin(request)
    rows = [(a, make_personal_link(a, origin=origin) if with_links else "") for a in page]
    return render_study(request, study, "annotators", rows=rows, page=page, problems=problems)


@require_POST
@study_view
def change_annotator(request: HttpRequest, study: Study, annotator_id: int) -> HttpResponse:
    caller, annotator = get_caller(request), get_annotator(study, annotator_id)
    match request.POST.get("action"):
        case "exclude":
            annotators.exclude_annotator(caller=caller, annotator=annotator)
            done = f"{annotator.name} is excluded. The answers are kept, and the tasks reopened."
        case "restore":
            annotators.restore_annotator(caller=caller, annotator=annotator)
            done = f"The answers of {annotator.name} count again."
        case "revoke":
            annotators.revoke_link(caller=caller, annotator=annotator)
            done = f"The link of {annotator.name} no longer works. The answers still count."
        case "reinvite":
            annotators.invite_annotators(caller=caller, study=study, names=[annotator.name])
            done = f"{annotator.name} has a new link."
        case _:
            raise InputError("Choose exclude, restore, revoke or reinvite.")
    messages.success(request, done)
    return redirect("annotators", study.name)
