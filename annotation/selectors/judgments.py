"""A study's judgments, as the rows that both the export and the analysis read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from django.db import connection, transaction
from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Cast

from annotation.formats.facets import pick_facets
from annotation.models import Judgment, Study
from annotation.records import JudgmentRow

_JOINED = {"item": "item__key", "annotator": "annotator__name", "metadata": "metadata_json"}
_COLUMNS = [_JOINED.get(field, field) for field in JudgmentRow._fields]
_ANNOTATOR, _SUBMITTED_AT, _EXCLUDED, _METADATA = map(
    JudgmentRow._fields.index, ["annotator", "submitted_at", "excluded", "metadata"]
)


def list_current(study: Study) -> QuerySet[Judgment]:
    return Judgment.objects.filter(study=study, current=True)


def iterate_rows(study: Study, among: QuerySet[Judgment] | None = None) -> Iterator[JudgmentRow]:
    """Stream the latest revision of every judgment, in one query and so from one moment."""

    @lru_cache(maxsize=1024)
    def read_facets(text: str) -> tuple[tuple[str, str], ...]:
        return pick_facets(json.loads(text), study.facets)

    metadata = Cast("item__metadata", TextField()) if study.facets else Value("{}")
    stored = (list_current(study) if among is None else among).annotate(metadata_json=metadata)
    rows = stored.order_by("id").values_list(*_COLUMNS, "annotator__excluded")
    with _stream():
        for *values, person_excluded in rows.iterator(chunk_size=2000):
            values[_ANNOTATOR] = values[_ANNOTATOR] or ""
            values[_EXCLUDED] = person_excluded or values[_EXCLUDED]
            values[_METADATA] = read_facets(values[_METADATA])
            submitted_at = values[_SUBMITTED_AT]
            values[_SUBMITTED_AT] = (
                submitted_at.isoformat(timespec="seconds")[:-6] + "Z" if submitted_at else ""
            )
            yield JudgmentRow._make(values)


def find_last_id(study: Study) -> int:
    return study.judgments.order_by("-id").values_list("id", flat=True).first() or 0


@contextmanager
def _stream() -> Iterator[None]:
    # Outside a transaction PostgreSQL copies the whole result before it sends the first row.
    # On SQLite a transaction would hold the one write lock for the length of a download.
    if connection.vendor == "postgresql":
        with transaction.atomic():
            yield
    else:
        yield
