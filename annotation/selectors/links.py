"""Absolute links. None is stored, so an instance can move to another address."""

from django.conf import settings
from django.urls import reverse

from annotation.models import Annotator

_DEFAULT_ORIGIN = "http://127.0.0.1:8000"
LAST_ADDRESS_FILE = "last-address"


def make_link(route: str, *arguments: object, origin: str = "") -> str:
    """Start from ``PANELIST_URL``, else the request's origin, else where the server last ran."""
    origin = settings.PANELIST_ORIGIN or origin or _read_last_address()
    return origin + reverse(route, args=arguments)


def make_personal_link(annotator: Annotator, *, origin: str = "") -> str:
    return make_link("annotate", annotator.token, origin=origin)


def _read_last_address() -> str:
    try:
        return (settings.PANELIST_DATA / LAST_ADDRESS_FILE).read_text().strip() or _DEFAULT_ORIGIN
    except OSError:
        return _DEFAULT_ORIGIN
