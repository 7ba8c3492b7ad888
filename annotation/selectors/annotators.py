"""Finding annotators."""

import re

from django.db.models import Max, QuerySet

from annotation.errors import NotFoundError
from annotation.models import Annotator, Study


def find_by_token(token: str) -> Annotator | None:
    """Return the holder of a link that is still valid, with their study."""
    if not re.fullmatch(r"[0-9a-f]{32}", token):
        return None
    return Annotator.objects.select_related("study").filter(token=token, revoked=False).first()


def get_annotator(study: Study, annotator_id: int) -> Annotator:
    annotator = study.annotators.filter(id=annotator_id).first()
    if annotator is None:
        raise NotFoundError("There is no such annotator.")
    annotator.study = study
    return annotator


def list_annotators(study: Study) -> QuerySet[Annotator]:
    return study.annotators.annotate(last_answer=Max("assignments__answered_at")).order_by("id")
