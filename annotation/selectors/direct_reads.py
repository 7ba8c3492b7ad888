"""Reads for the path that every answer takes.

The ORM takes several times longer to build a simple query than the database takes to run it.
These statements are built once, from the models' own fields. Use the ORM everywhere else.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model

_Row = TypeVar("_Row", bound=Model)


class _Select(NamedTuple):
    sql: str
    names: list[str]
    conditions: list["Field[Any, Any]"]
    converters: list[tuple[int, Callable[..., Any], Any]]


def fetch_values(sql: str, values: Sequence[Any] | Mapping[str, Any]) -> list[tuple[Any, ...]]:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


def fetch_all(model: type[_Row], *, lock: bool = False, **equal: Any) -> list[_Row]:
    """As ``model.objects.filter(**equal)``, and with ``lock`` as ``select_for_update``."""
    connection = connections[DEFAULT_DB_ALIAS]
    select = _build_select(model, tuple(equal), lock)
    values = [
        field.get_db_prep_value(value, connection)
        for field, value in zip(select.conditions, equal.values(), strict=True)
    ]
    rows = [list(row) for row in fetch_values(select.sql, values)]
    for row in rows:
        for place, convert, column in select.converters:
            row[place] = convert(row[place], column, connection)
    return [model.from_db(DEFAULT_DB_ALIAS, select.names, row) for row in rows]


def fetch_one(model: type[_Row], *, lock: bool = False, **equal: Any) -> _Row:
    """As ``model.objects.get(**equal)``, for a unique key."""
    if not (rows := fetch_all(model, lock=lock, **equal)):
        raise model.DoesNotExist  # type: ignore[attr-defined]
    return rows[0]


def find_fields(model: type[Model], names: Sequence[str]) -> list["Field[Any, Any]"]:
    """Look columns up by attribute, so a foreign key goes by its ``_id`` name."""
    fields = {field.attname: field for field in model._meta.concrete_fields}
    return [fields[name] for name in names]


@cache
def _build_select(model: type[Model], keys: tuple[str, ...], lock: bool) -> _Select:
    connection, table = connections[DEFAULT_DB_ALIAS], model._meta.db_table
    fields, conditions = model._meta.concrete_fields, find_fields(model, keys)
    listed = ", ".join(f'"{field.column}"' for field in fields)
    where = " AND ".join(f'"{field.column}" = %s' for field in conditions)
    sql = f"SELECT {listed} FROM {table} WHERE {where}"  # noqa: S608 - names from the models
    if lock and connection.features.has_select_for_update:
        sql += " FOR NO KEY UPDATE"
    converters = [
        (place, convert, column)
        for place, column in enumerate(field.get_col(table) for field in fields)
        for convert in connection.ops.get_db_converters(column)
        + column.get_db_converters(connection)
    ]
    return _Select(sql, [field.attname for field in fields], conditions, converters)
