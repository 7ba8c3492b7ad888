"""Keeping uploaded files until they are used, and importing them at once or as a job."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Length
from django.utils import timezone

from annotation import queue
from annotation.errors import InputError, NotFoundError
from annotation.formats.definition import Definition
from annotation.formats.outputs import OutputSet, read_outputs
from annotation.formats.source import SourceFile
from annotation.models import Job, Researcher, Role, Study, Upload
from annotation.selectors.access import OPERATOR, Caller, require_role
from annotation.selectors.uploads import JOB_KIND, KEPT_FOR, get_uploads, load_files
from annotation.services import annotators, importing, outputs, studies
from annotation.services.job_progress import publish_progress, report_progress

LARGE_BYTES = 2_000_000
"""Past this, an import would keep its request waiting, and so becomes a job."""


def store_uploads(*, caller: Researcher, files: Sequence[SourceFile]) -> UUID:
    """Keep the files for the caller alone to review, and return the name of their batch."""
    remove_stale_uploads()
    with transaction.atomic():
        return _store(files, uploader=caller)


def discard_uploads(*, caller: Researcher, batch: UUID) -> None:
    get_uploads(caller, batch).only("id").delete()


def remove_stale_uploads() -> None:
    stale = Upload.objects.filter(job=None, created_at__lte=timezone.now() - KEPT_FOR)
    if stale.exists():  # Looking first spares SQLite's one writer.
        stale.only("id").delete()


def create_from_uploads(
    *,
    caller: Researcher,
    batch: UUID,
    definition: Definition,
    columns: Mapping[str, str],
    start: bool,
) -> tuple[Study, Job | None]:
    """Make a study of the files. With large ones it is an empty draft until its job has run."""
    uploads = get_uploads(caller, batch)
    large = uploads.aggregate(size=Sum(Length("data")))["size"] > LARGE_BYTES
    output_set = OutputSet(items=[], systems=[], warnings=[])
    if not large:
        output_set = read_outputs(load_files(uploads), columns=columns)
    with transaction.atomic():
        # Of two clicks on Start, the second waits here and then finds the files gone.
        if not list(uploads.select_for_update().values_list("id")):
            raise NotFoundError("These files have already been made into a study.")
        study = studies.create_study(caller=caller, definition=definition, output_set=output_set)
        if large:
            job = _enqueue(caller, study, columns=dict(columns), new=True, start=start)
            uploads.update(job=job, uploader=None)
            return study, job
        uploads.only("id").delete()
        if start:
            _launch(caller, study)
    return study, None


@transaction.atomic
def start_import(
    *,
    caller: Caller,
    study: Study,
    files: Sequence[SourceFile],
    columns: Mapping[str, str] | None = None,
    scale: Sequence[float] | None = None,
) -> Job:
    """Add outputs or judgments to the study in the background."""
    require_role(caller, study, Role.EDITOR)
    job = _enqueue(caller, study, columns=dict(columns or {}), scale=scale)
    _store(files, job=job)
    return job


def run_import_job(job: Job) -> str:
    """An import adds only what the study lacks, so a second run changes nothing."""
    files, given = load_files(job.uploads.all()), job.arguments
    if not files:  # They go when a run ends, so another run has got there first.
        job.refresh_from_db()
        return job.message
    caller = _find_caller(given["caller"])
    with publish_progress(job):
        report_progress(0.05)
        if not given.get("new"):
            options = {"columns": given["columns"], "scale": given["scale"]}
            summary = importing.import_files(caller=caller, study=job.study, files=files, **options)
            return "\n".join([summary.text, *summary.warnings])
        output_set = read_outputs(files, columns=given["columns"])
        with transaction.atomic():
            outputs.add_outputs(caller=caller, study=job.study, output_set=output_set)
            if given["start"] and job.study.state == Study.State.DRAFT:
                _launch(caller, job.study)
    size = f"The study has {len(output_set.items):,} items and {job.study.task_count:,} tasks."
    return "\n".join([size, *output_set.warnings])


def _launch(caller: Caller, study: Study) -> None:
    """Start the study, with as many personal links as it takes to fill a task."""
    studies.move_study(caller=caller, study=study, state=Study.State.RUNNING)
    names = [f"Annotator {n + 1}" for n in range(study.definition.annotators_per_task)]
    annotators.invite_annotators(caller=caller, study=study, names=names)


def _enqueue(caller: Caller, study: Study, **arguments: Any) -> Job:
    if "\0" in "".join([*arguments["columns"], *arguments["columns"].values()]):
        raise InputError("columns: a name holds a NUL character.")
    arguments["caller"] = None if caller is OPERATOR else caller.id
    return queue.enqueue(study_id=study.id, kind=JOB_KIND, arguments=arguments)


def _find_caller(researcher_id: int | None) -> Caller:
    if researcher_id is None:
        return OPERATOR
    researcher = Researcher.objects.filter(id=researcher_id).first()
    if researcher is None:
        raise NotFoundError("The account that uploaded these files no longer exists.")
    return researcher


def _store(files: Sequence[SourceFile], **holder: Any) -> UUID:
    if not files:
        raise InputError("Choose at least one file.")
    batch = uuid4()
    for file in files:
        name = file.name.replace("\0", "").encode(errors="replace").decode()
        Upload.objects.create(batch=batch, name=name, data=file.data, **holder)
    return batch
