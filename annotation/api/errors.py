"""Gives every refusal the same shape: a status, and a ``detail`` that says why."""

from collections.abc import Iterator
from typing import Any

from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotation.errors import InputError, PanelistError


def describe_refusal(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ValidationError):
        error = InputError(_flatten(error.detail))
    if isinstance(error, PanelistError):
        return Response({"detail": str(error)}, status=error.status)
    return exception_handler(error, context)


def _flatten(detail: Any, where: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for field, inner in detail.items():
            yield from _flatten(
                inner, where if field == "non_field_errors" else f"{where}{field}: "
            )
    elif isinstance(detail, list):
        for inner in detail:
            yield from _flatten(inner, where)
    else:
        yield f"{where}{detail}"
