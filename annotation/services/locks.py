"""Row locks. On SQLite they do nothing, because a transaction there already excludes all others."""

from django.db.models import QuerySet

from annotation.errors import NotFoundError
from annotation.models import Annotator, Study, Task


def lock_study(study: Study) -> None:
    """Lock and reload the study, then wait out and hold off its annotators' requests."""
    study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))
    list(_lock_annotators().filter(study=study).order_by("id").values_list("id"))


def lock_annotator(annotator: Annotator) -> Annotator:
    """Return the annotator and their study as they are once the lock is held."""
    if not list(_lock_annotators().filter(id=annotator.id).values_list("id")):
        raise NotFoundError("This annotator has been erased.")
    # A second statement, since one that waited for a lock still sees the study as it was.
    return Annotator.objects.select_related("study").get(id=annotator.id)


def lock_task(task_id: int) -> Task:
    return Task.objects.select_for_update(no_key=True).get(id=task_id)


def _lock_annotators() -> QuerySet[Annotator]:
    return Annotator.objects.select_for_update(no_key=True)
