"""The page behind a study's open link, which leads each participant to their personal one."""

from dataclasses import asdict, replace
from typing import Any

from csp.decorators import csp_replace
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt

from annotation.errors import PanelistError
from annotation.models import Annotator, Study
from annotation.models.fields import make_token
from annotation.selectors.links import make_link
from annotation.services import recruiting
from annotation.services.onboarding import describe_completion
from annotation.services.rate_limits import Limit, spend_attempt
from annotation.services.recruiting import Arrival
from annotation.web.pages import get_origin

_COOKIE = "panelist_participant"
_DAY = 24 * 3600
# Room for a lecture hall, or for a launch on a platform, to arrive through one proxy.
_NEWCOMERS = Limit(
    "newcomers", attempts=600, minutes=10, reason="Too many people have just joined this study."
)


@login_not_required
@never_cache
# The form's ticket is bound to the cookie, which protects it as a CSRF token would.
@csrf_exempt
@xframe_options_exempt
@csp_replace({"frame-ancestors": ["*"]})  # type: ignore[arg-type]
def enter_study(request: HttpRequest, token: str) -> HttpResponse:
    study = Study.objects.filter(open_token=token).first() if token.isprintable() else None
    if study is None or not study.definition.recruiting.open_link:
        return _show(request, None, "unknown", status=404)
    if is_framed(request):
        return _show(request, study, "new_tab")
    browser = request.get_signed_cookie(_COOKIE, "") or ""
    if request.method == "POST":
        return _join(request, study, browser)
    browser = browser or make_token()
    try:
        response = _greet(request, study, browser)
    except PanelistError as error:
        return _show(request, study, "unconfirmed", status=error.status, reason=str(error))
    response.set_signed_cookie(
        _COOKIE,
        browser,
        max_age=90 * _DAY,
        path=f"{settings.PANELIST_PREFIX}/o/",
        secure=settings.PANELIST_HTTPS,
        httponly=True,
        samesite="Lax",
    )
    return response


def is_framed(request: HttpRequest) -> bool:
    return request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame", "embed", "object")


def _greet(request: HttpRequest, study: Study, browser: str) -> HttpResponse:
    """Nothing is stored here, so a link scanner takes no place."""
    query = {name: request.GET.get(name, "") for name in request.GET}
    arrival = recruiting.read_arrival(study, query, browser=browser)
    if returning := recruiting.find_returning(study, arrival):
        return _lead_on(request, study, returning)
    if study.definition.recruiting.secured:
        link = make_link("open-link", study.open_token, origin=get_origin(request))
        recruiting.verify_prolific_token(study, query, link=link)
        arrival = replace(arrival, verified=True)
        returning = recruiting.find_returning(study, arrival)
    if not returning and (obstacle := recruiting.find_obstacle(study, arrival)):
        return _lead_on(request, study, obstacle)
    # Prolific's token may expire while the page is read, so the form carries what it proved.
    ids = {name: value for name, value in asdict(arrival).items() if name != "browser"}
    ticket = signing.dumps(ids, salt=_make_salt(study, browser))
    return _show(request, study, "welcome", ticket=ticket, returning=bool(returning))


def _join(request: HttpRequest, study: Study, browser: str) -> HttpResponse:
    try:
        ticket = request.POST.get("ticket", "")
        ids = signing.loads(ticket, salt=_make_salt(study, browser), max_age=_DAY)
    except signing.BadSignature:
        return _show(request, study, "new_tab", status=403)
    arrival = Arrival(browser, **ids)
    if not (
        arrival.verified
        or recruiting.find_returning(study, arrival)
        or recruiting.find_obstacle(study, arrival)
    ):
        spend_attempt(_NEWCOMERS, f"{study.open_token} {request.META.get('REMOTE_ADDR')}")
    return _lead_on(request, study, recruiting.admit_participant(study, arrival))


def _make_salt(study: Study, browser: str) -> str:
    rules = study.definition.recruiting
    return f"{study.open_token} {browser} {rules.platform} {rules.secured}"


def _lead_on(request: HttpRequest, study: Study, result: Annotator | str) -> HttpResponse:
    if isinstance(result, Annotator):
        if result.revoked:
            return _show(request, None, "unknown", status=404)
        return redirect("annotate", result.token)
    earned = describe_completion(study.definition, result) if result == "no_work" else None
    return _show(request, study, result, completion=earned)


def _show(
    request: HttpRequest, study: Study | None, state: str, *, status: int = 200, **context: Any
) -> HttpResponse:
    context |= {"state": state, "title": study.definition.title if study else "Panelist"}
    return render(request, "recruiting/entry.html", context, status=status)
