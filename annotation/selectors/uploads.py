"""Files under review, and the jobs that import them."""

from collections.abc import Mapping
from datetime import timedelta
from hashlib import sha256
from uuid import UUID

from django.core.cache import cache
from django.db.models import QuerySet
from django.utils import timezone

from annotation.errors import NotFoundError
from annotation.formats.outputs import read_outputs
from annotation.formats.source import SourceFile
from annotation.formats.survey import Survey, survey_outputs
from annotation.models import Job, Researcher, Study, Upload

JOB_KIND = "import"
KEPT_FOR = timedelta(days=1)
_SURVEY_SECONDS = 600


def get_uploads(caller: Researcher, batch: UUID) -> QuerySet[Upload]:
    fresh = caller.uploads.filter(created_at__gt=timezone.now() - KEPT_FOR)
    uploads = fresh.filter(batch=batch, job=None).order_by("id")
    if not uploads.exists():
        raise NotFoundError("These files are no longer here. Upload them again.")
    return uploads


def load_files(uploads: QuerySet[Upload]) -> list[SourceFile]:
    rows = uploads.order_by("id").values_list("name", "data")
    return [SourceFile(name, bytes(data)) for name, data in rows]


def survey_uploads(caller: Researcher, batch: UUID, columns: Mapping[str, str]) -> Survey:
    """Read the files once for each mapping, however often the other choices change."""
    uploads = get_uploads(caller, batch)
    key = f"survey-{batch}-{sha256(ascii(sorted(columns.items())).encode()).hexdigest()}"
    survey: Survey | None = cache.get(key)
    if survey is None:
        survey = survey_outputs(read_outputs(load_files(uploads), columns=columns))
        cache.set(key, survey, _SURVEY_SECONDS)
    return survey


def list_imports(study: Study) -> QuerySet[Job]:
    return study.jobs.filter(kind=JOB_KIND).order_by("-id")


def get_import(study: Study, job_id: int) -> Job:
    job = list_imports(study).filter(id=job_id).first()
    if job is None:
        raise NotFoundError("This study has no such import.")
    return job
