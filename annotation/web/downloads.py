"""A study's files."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from annotation.formats.judgments_csv import write_judgments_csv
from annotation.models import Study
from annotation.selectors.judgments import iterate_rows
from annotation.web.pages import send_file, study_view


@study_view
def download_judgments(request: HttpRequest, study: Study) -> HttpResponseBase:
    chunks = write_judgments_csv(iterate_rows(study), facets=study.facets)
    name = f"{study.name}-judgments.csv"
    return send_file(chunks, name=name, content_type="text/csv; charset=utf-8")
