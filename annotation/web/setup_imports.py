"""Adding files to a study, and watching a large import."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotation.errors import InputError
from annotation.models import Job, Study
from annotation.selectors.results import is_work_waiting
from annotation.selectors.uploads import get_import
from annotation.services import importing, uploads
from annotation.services.job_progress import is_reporting, read_progress
from annotation.web.pages import get_caller, read_uploads, render_study, study_view
from annotation.web.study_settings import render_settings


@require_POST
@study_view
def add_files(request: HttpRequest, study: Study) -> HttpResponse:
    caller = get_caller(request)
    try:
        files, columns = read_uploads(request), _read_columns(request.POST.get("columns", ""))
        if sum(len(file.data) for file in files) > uploads.LARGE_BYTES:
            job = uploads.start_import(caller=caller, study=study, files=files, columns=columns)
            return redirect("import", study.name, job.id)
        summary = importing.import_files(caller=caller, study=study, files=files, columns=columns)
    except InputError as error:
        return render_settings(request, study, problems=error.problems)
    for warning in summary.warnings:
        messages.warning(request, warning)
    messages.success(request, summary.text)
    return redirect("overview", study.name)


@study_view
def show_import(request: HttpRequest, study: Study, job_id: int) -> HttpResponse:
    job = get_import(study, job_id)
    return render_study(
        request,
        study,
        "import",
        job=job,
        percent=round(100 * read_progress(job)),
        stalled=is_work_waiting(study) and not is_reporting(job),
        work_waiting=False,  # This page gives the warning itself, where it is kept up to date.
        lines=job.message.splitlines(),
        launched=job.state == Job.State.DONE and job.arguments.get("start"),
    )


def _read_columns(text: str) -> dict[str, str]:
    pairs = [line.partition("=") for line in text.splitlines() if line.strip()]
    if not all(sign for _, sign, _ in pairs):
        raise InputError("Columns: write one on each line, as in source=prompt.")
    return {ours.strip(): theirs.strip() for ours, _, theirs in pairs}
