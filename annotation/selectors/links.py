"""Absolute links. None is stored, so an instance can move to another address."""

from django.conf import settings
from django.urls import reverse

from annotation.models import Annotator, Study

_DEFAULT_ORIGIN = "http://127.0.0.1:8000"
LAST_ADDRESS_FILE = "last-address"
PROLIFIC_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")


def make_link(route: str, *arguments: object, origin: str = "") -> str:
    """Start from ``PANELIST_URL``, else the request's origin, else where the server last ran."""
    origin = settings.PANELIST_ORIGIN or origin or _read_last_address()
    return origin + reverse(route, args=arguments)


def make_personal_link(annotator: Annotator, *, origin: str = "") -> str:
    return make_link("annotate", annotator.token, origin=origin)


def make_open_link(study: Study, *, origin: str = "") -> str:
    """Return the link as it is pasted into the study's platform, which fills in the ids."""
    link = make_link("open-link", study.open_token, origin=origin)
    recruiting = study.definition.recruiting
    if recruiting.platform == "prolific":
        return link + "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in PROLIFIC_PARAMETERS)
    return f"{link}?{recruiting.parameter}=" if recruiting.platform == "other" else link


def _read_last_address() -> str:
    try:
        return (settings.PANELIST_DATA / LAST_ADDRESS_FILE).read_text().strip() or _DEFAULT_ORIGIN
    except OSError:
        return _DEFAULT_ORIGIN
