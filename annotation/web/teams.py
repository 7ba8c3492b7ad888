"""A study's Team page."""

from typing import NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.errors import ConflictError, InputError, NotFoundError
from annotation.models import Role, Study
from annotation.selectors.access import get_role, require_role
from annotation.selectors.teams import list_invitations, list_members
from annotation.services import teams
from annotation.web.pages import get_caller, get_origin, render_study, study_view


class Secret(NamedTuple):
    """A link or token, shown in the reply that made it: a redirect would have to store it."""

    title: str
    text: str
    advice: str


def describe_invitation(request: HttpRequest, token: str) -> Secret:
    link = get_origin(request) + reverse("join", args=[token])
    advice = f"Send it to one person. It works once, within {teams.INVITATION_DAYS} days."
    return Secret("Invitation link", link, advice)


def read_id(request: HttpRequest) -> int:
    try:
        return int(request.POST.get("id", ""))
    except ValueError:
        raise NotFoundError("There is nothing with that id.") from None


@never_cache
@study_view
def show_team(request: HttpRequest, study: Study) -> HttpResponse:
    caller, secret, problems = get_caller(request), None, []
    if request.method == "POST":
        try:
            if request.POST.get("action") == "leave":
                teams.remove_member(caller=caller, study=study, username=caller.username)
                messages.success(request, f"You have left {study.definition.title}.")
                return redirect("studies")
            outcome = _change_team(request, study)
        except (InputError, ConflictError) as error:
            problems = str(error).splitlines()
        else:
            if isinstance(outcome, str):
                messages.success(request, outcome)
                return redirect("team", study.name)
            secret = outcome
    is_owner = get_role(caller, study) == Role.OWNER
    return render_study(
        request,
        study,
        "team",
        members=list_members(caller, study),
        invitations=list_invitations(caller, study) if is_owner else [],
        roles=list(Role),
        secret=secret,
        problems=problems,
    )


def _change_team(request: HttpRequest, study: Study) -> str | Secret:
    caller, form = get_caller(request), request.POST
    require_role(caller, study, Role.OWNER)
    username, role = form.get("username", ""), form.get("role", "")
    match form.get("action"):
        case "set":
            member = teams.set_member(caller=caller, study=study, username=username, role=role)
            return (
                f"{member.researcher.username} now has the {Role(member.role).label.lower()} role."
            )
        case "remove":
            teams.remove_member(caller=caller, study=study, username=username)
            return f"{username} is no longer on the team."
        case "invite":
            note = form.get("note", "")
            token = teams.invite_researcher(caller=caller, study=study, role=role, note=note)
            return describe_invitation(request, token)
        case "withdraw":
            teams.withdraw_invitation(caller=caller, study=study, invitation_id=read_id(request))
            return "That invitation no longer works."
    raise InputError("Use one of the buttons on this page.")
