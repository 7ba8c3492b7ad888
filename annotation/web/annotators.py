"""A study's Annotators page."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotation.errors import InputError
from annotation.models import Role, Study
from annotation.selectors.access import get_role
from annotation.selectors.annotators import get_annotator, list_annotators, list_skips
from annotation.selectors.links import make_personal_link
from annotation.selectors.pay import measure_pay, write_payments
from annotation.selectors.quality import load_findings
from annotation.services import annotators
from annotation.services.results import ensure_fresh
from annotation.web.pages import (
    get_caller,
    get_origin,
    paginate,
    render_study,
    send_file,
    study_view,
)

_PAGE = 100
_OUTCOMES = {
    "finished": "Finished",
    "no_work": "No work left",
    "declined": "Declined consent",
    "failed": "Did not qualify",
    "stopped": "Stopped by checks",
}


@study_view
def show_annotators(request: HttpRequest, study: Study) -> HttpResponse:
    caller, problems = get_caller(request), []
    if request.method == "POST":
        lines = request.POST.get("names", "").replace(",", "\n").splitlines()
        try:
            names = [line for line in lines if line.strip()]
            annotators.invite_annotators(caller=caller, study=study, names=names)
        except InputError as error:
            problems = error.problems
        else:
            messages.success(request, "Send each person their own link.")
            return redirect("annotators", study.name)
    freshness, findings = ensure_fresh(study), load_findings(study)
    flagged = [name for name, found in findings.items() if found["flags"]]
    people = list_annotators(study)
    if only_flagged := "flagged" in request.GET:
        people = people.filter(name__in=flagged)
    page = paginate(request, people, size=_PAGE)
    # A link lets its holder answer, which is more than a viewer may do.
    origin = get_origin(request) if get_role(caller, study) >= Role.EDITOR else ""
    pay = measure_pay(study)
    return render_study(
        request,
        study,
        "annotators",
        rows=[_describe(person, findings.get(person.name, {}), origin) for person in page],
        page=page,
        flagged=len(flagged),
        only_flagged=only_flagged,
        pay=pay,
        # Until then the card of times is empty, and only pushes the links down the page.
        has_begun=pay.task_seconds is not None or any(p.last_answer or p.outcome for p in page),
        task_time=_write_duration(pay.task_seconds),
        person_time=_write_duration(pay.person_seconds),
        skips=Paginator(list_skips(study), 20).get_page(request.GET.get("skips")),
        freshness=freshness,
        problems=problems,
    )


@require_safe
@study_view
def download_payments(request: HttpRequest, study: Study) -> HttpResponseBase:
    text = write_payments(caller=get_caller(request), study=study)
    name = f"{study.name}-payments.csv"
    return send_file([text], name=name, content_type="text/csv; charset=utf-8")


@require_POST
@study_view
def change_annotator(request: HttpRequest, study: Study, annotator_id: int) -> HttpResponse:
    caller, annotator = get_caller(request), get_annotator(study, annotator_id)
    match request.POST.get("action"):
        case "exclude":
            annotators.exclude_annotator(caller=caller, annotator=annotator)
            done = f"{annotator.name} is excluded. The answers are kept, and the tasks reopened."
        case "restore":
            annotators.restore_annotator(caller=caller, annotator=annotator)
            done = f"The answers of {annotator.name} count again."
        case "revoke":
            annotators.revoke_link(caller=caller, annotator=annotator)
            done = f"The link of {annotator.name} no longer works. The answers still count."
        case "reinvite":
            annotators.invite_annotators(caller=caller, study=study, names=[annotator.name])
            done = f"{annotator.name} has a new link."
        case "erase":
            typed = request.POST.get("confirmation", "")
            annotators.erase_annotator(caller=caller, annotator=annotator, confirmation=typed)
            done = "The person and their answers are erased, and their tasks reopened."
        case _:
            raise InputError("Choose exclude, restore, revoke, reinvite or erase.")
    messages.success(request, done)
    address = reverse("annotators", args=[study.name])
    if request.POST["action"] == "exclude":
        # Go to the person's row, where the effect on the verdict appears.
        before = study.annotators.filter(id__lt=annotator_id).count()
        address += f"?page={before // _PAGE + 1}#person-{annotator_id}"
    return redirect(address)


def _describe(person: Any, found: dict[str, Any], origin: str) -> dict[str, Any]:
    return {
        "person": person,
        "found": found,
        "background": list(person.background.items()),
        "link": make_personal_link(person, origin=origin) if origin else "",
        "outcome": _OUTCOMES.get(person.outcome, ""),
        "time": _write_duration(person.active_seconds or found.get("active_seconds")),
        "grades": [
            ("Attention checks", person.attention_passed, person.attention_failed),
            ("Accuracy checks", person.accuracy_passed, person.accuracy_failed),
            ("Same on repeat", person.repeats_passed, person.repeats_failed),
        ],
    }


def _write_duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"
