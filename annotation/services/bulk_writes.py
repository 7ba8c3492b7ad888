"""Inserting many rows, without the model instances on which ``bulk_create`` spends its time."""

# ruff: noqa: S608 - only the models' names are joined; every value is bound or escaped for COPY

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import CharField, Field, IntegerField, JSONField, Model, TextField

from annotation.selectors.direct_reads import find_fields

_ROWS_AT_ONCE = 100


def insert_rows(
    model: type[Model], names: Sequence[str], rows: Iterable[Sequence[Any]], **shared: Any
) -> None:
    """Store rows of values for the named fields. The others take ``shared``, or their default.

    A default is worked out once. Drawing from ``rows`` must not use this thread's connection.
    """
    connection, given = connections[DEFAULT_DB_ALIAS], find_fields(model, names)
    others = [
        field
        for field in model._meta.concrete_fields
        if field not in given and field is not model._meta.auto_field
    ]
    constants = [shared.pop(field.attname, field.get_default()) for field in others]
    if shared:
        raise TypeError(f"{model.__name__} has no further fields named {', '.join(shared)}.")
    fields = [*given, *others]
    target = model._meta.db_table + " (" + ", ".join(f'"{f.column}"' for f in fields) + ")"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            cursor.copy_expert(f"COPY {target} FROM STDIN", _Feed(given, rows, others, constants))
            return
        adapters = [partial(field.get_db_prep_save, connection=connection) for field in given]
        sql = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})"
        ending = [f.get_db_prep_save(v, connection) for f, v in zip(others, constants, strict=True)]
        for batch in _split(rows):
            adapted = ([f(v) for f, v in zip(adapters, row, strict=True)] for row in batch)
            cursor.executemany(sql, [row + ending for row in adapted])


def _split(rows: Iterable[Sequence[Any]]) -> Iterator[list[Sequence[Any]]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        yield batch


class _Feed:
    """Rows in COPY's text format. PostgreSQL stores some while the next are being written."""

    def __init__(
        self,
        fields: list["Field[Any, Any]"],
        rows: Iterable[Sequence[Any]],
        others: list["Field[Any, Any]"],
        constants: list[Any],
    ) -> None:
        self._writers = [_choose_writer(field) for field in fields]
        self._batches = _split(rows)
        cells = (_choose_writer(f)(value) for f, value in zip(others, constants, strict=True))
        self._ending = "".join(f"\t{cell}" for cell in cells) + "\n"

    def read(self, size: int) -> str:
        if not (rows := next(self._batches, None)):
            return ""
        columns = zip(self._writers, zip(*rows, strict=True), strict=True)
        cells = [map(write, values) for write, values in columns]
        return self._ending.join(map("\t".join, zip(*cells, strict=True))) + self._ending

    readline = read


def _choose_writer(field: "Field[Any, Any]") -> Callable[[Any], str]:
    if isinstance(field, JSONField):
        return _write_json
    if isinstance(field, CharField | TextField):
        return _write_text
    if (field.is_relation or isinstance(field, IntegerField)) and not field.null:
        return str

    @lru_cache(maxsize=1024, typed=True)
    def write(value: Any) -> str:
        stored = field.get_prep_value(value)
        return _write_text(None if stored is None else str(stored))

    return write


def _write_json(value: Any) -> str:
    if value is None:
        return _write_text(None)
    if value in ([], {}):
        return str(value)
    return _write_text(json.dumps(value))


def _write_text(text: str | None) -> str:
    if text is None:
        return r"\N"
    return text.replace("\\", r"\\").replace("\t", r"\t").replace("\n", r"\n").replace("\r", r"\r")
