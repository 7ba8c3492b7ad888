"""The list of studies, a new study, and a study's overview."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.errors import ConflictError, InputError
from annotation.formats.definition import parse_definition
from annotation.formats.outputs import read_outputs
from annotation.models import Study
from annotation.selectors.access import list_studies
from annotation.selectors.progress import measure_progress
from annotation.selectors.results import load_document
from annotation.services import results, studies
from annotation.web.pages import get_caller, paginate, read_uploads, render_study, study_view

_PREFERENCE = {"id": "overall", "kind": "pairwise", "text": "Which output is better?"}
_QUALITY = {"id": "overall", "kind": "likert", "text": "How good is this output?"}


def show_studies(request: HttpRequest) -> HttpResponse:
    page = paginate(request, list_studies(get_caller(request)).order_by("-created_at"))
    progress = measure_progress(list(page))
    rows = [(study, progress[study.id]) for study in page]
    return render(request, "studies.html", {"rows": rows, "page": page})


def create_study(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "new_study.html")
    try:
        output_set = read_outputs(read_uploads(request))
        title = request.POST.get("title", "")
        question = _PREFERENCE if len(output_set.systems) > 1 else _QUALITY
        given = {"name": studies.suggest_name(title), "title": title, "questions": [question]}
        study = studies.create_study(
            caller=get_caller(request), definition=parse_definition(given), output_set=output_set
        )
    except InputError as error:
        return render(request, "new_study.html", {"problems": error.problems}, status=400)
    for warning in output_set.warnings:
        messages.warning(request, warning)
    messages.success(request, "The outputs are in. Now say what annotators should be asked.")
    return redirect("settings", study.name)


@study_view
def show_overview(request: HttpRequest, study: Study) -> HttpResponse:
    return render_study(
        request,
        study,
        "overview",
        progress=measure_progress([study])[study.id],
        freshness=results.ensure_fresh(study),
        document=load_document(study),
        items=study.items.count(),
        systems=list(study.systems.order_by("id").values_list("name", flat=True)),
        annotators=study.annotators.count(),
    )


@require_POST
@study_view
def move_study(request: HttpRequest, study: Study) -> HttpResponse:
    was_draft = study.state == Study.State.DRAFT
    try:
        state = request.POST.get("state", "")
        studies.move_study(caller=get_caller(request), study=study, state=state)
    except (ConflictError, InputError) as error:
        messages.error(request, str(error))
        return redirect("overview", study.name)
    messages.success(request, f"The study is {study.state}.")
    return redirect("annotators" if was_draft else "overview", study.name)
