"""A study's Export page and its files, and restoring an archive."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from annotation.errors import InputError
from annotation.models import Study
from annotation.selectors.exports import FORMATS, describe_contents, export_study
from annotation.services.archives import restore_archive
from annotation.web.pages import get_caller, read_uploads, render_study, send_file, study_view

_GROUPS = {
    "Judgments": ["csv", "xlsx", "jsonl"],
    "For leaderboards and training": ["arena", "preferences"],
    "Automatic metrics": ["scores"],
    "For the paper and the record": ["methods", "archive"],
}


@require_safe
@study_view
def show_exports(request: HttpRequest, study: Study) -> HttpResponse:
    notes = describe_contents(study)
    groups = {
        title: [(key, FORMATS[key], notes.get(key, [])) for key in keys]
        for title, keys in _GROUPS.items()
    }
    return render_study(request, study, "export", groups=groups)


@require_safe
@study_view
def download_export(request: HttpRequest, study: Study) -> HttpResponseBase:
    export = export_study(
        caller=get_caller(request),
        study=study,
        file_format=request.GET.get("format", "csv"),
        texts=_is_ticked(request, "texts"),
        pseudonyms=_is_ticked(request, "pseudonyms"),
    )
    return send_file(export.chunks, name=export.name, content_type=export.content_type)


@require_http_methods(["GET", "HEAD", "POST"])
def restore_study(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "restore.html")
    try:
        if len(files := read_uploads(request, "archive")) != 1:
            raise InputError("Choose one archive.")
        name = request.POST.get("name", "").strip()
        study = restore_archive(caller=get_caller(request), file=files[0], name=name or None)
    except InputError as error:
        return render(request, "restore.html", {"problems": error.problems}, status=400)
    messages.success(request, "The study is restored. Its annotators have new links.")
    return redirect("overview", study.name)


def _is_ticked(request: HttpRequest, name: str) -> bool:
    return request.GET.get(name, "").lower() not in ("", "0", "false", "no", "off")
