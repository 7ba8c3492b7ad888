"""The Account page, and the one-time links that create an account or reset its password."""

from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.errors import ConflictError, InputError, NotFoundError
from annotation.selectors.teams import (
    get_invitation,
    get_reset,
    list_invitations,
    list_researchers,
    list_tokens,
)
from annotation.services import accounts, teams
from annotation.web.errors import show_problem
from annotation.web.pages import View, get_caller, get_origin
from annotation.web.sign_in import SignInForm, remember_browser
from annotation.web.teams import Secret, describe_invitation, read_id


def _link_view(view: View) -> View:
    """Open a page to whoever holds the token in its address, and keep it out of caches."""

    @login_not_required
    @never_cache
    @wraps(view)
    def follow_link(request: HttpRequest, token: str) -> HttpResponseBase:
        try:
            response = view(request, token)
        except NotFoundError as error:
            advice = f"{error} Sign in, or ask for a new link."
            response = show_problem(request, 404, "This link no longer works", advice)
        if request.user.is_authenticated:
            remember_browser(request, response)
        return response

    return follow_link


@_link_view
def set_up(request: HttpRequest, token: str) -> HttpResponse:
    accounts.check_setup_token(token)
    if request.method != "POST":
        return _render(request, "set_up")
    try:
        researcher = accounts.create_administrator(token=token, **_read_credentials(request))
    except InputError as error:
        return _render(request, "set_up", problems=error.problems)
    login(request, researcher)
    return redirect("studies")


@_link_view
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = get_invitation(token)
    if request.method != "POST":
        return _render(request, "join", invitation=invitation)
    try:
        _use_invitation(request, token)
    except InputError as error:
        return _render(request, "join", invitation=invitation, problems=error.problems)
    return redirect("overview", invitation.study.name) if invitation.study else redirect("studies")


def _use_invitation(request: HttpRequest, token: str) -> None:
    if not request.user.is_authenticated:
        if request.POST.get("action") != "sign-in":
            login(request, teams.join(token=token, **_read_credentials(request)))
            return
        # Here and not on the sign-in page, whose address would have to carry the token.
        form = SignInForm(request, request.POST)
        if not form.is_valid():
            raise InputError("That username and password do not match.")
        login(request, form.get_user())
    if not teams.accept_invitation(token=token, researcher=get_caller(request)):
        messages.info(request, "You already have all that the link gives, so it is still unused.")


@_link_view
def reset_password(request: HttpRequest, token: str) -> HttpResponse:
    username = get_reset(token).researcher.username
    if request.method != "POST":
        return _render(request, "reset_password", username=username)
    try:
        researcher = accounts.reset_password(token=token, password=request.POST.get("password", ""))
    except InputError as error:
        return _render(request, "reset_password", username=username, problems=error.problems)
    login(request, researcher)
    messages.success(request, "Your new password is set.")
    return redirect("studies")


@never_cache
def show_account(request: HttpRequest) -> HttpResponse:
    caller, secret, problems = get_caller(request), None, []
    if request.method == "POST":
        try:
            outcome = _change_account(request)
        except (InputError, ConflictError) as error:
            problems = str(error).splitlines()
        else:
            if isinstance(outcome, str):
                messages.success(request, outcome)
                return redirect("account")
            secret = outcome
    return _render(
        request,
        "account",
        tokens=list_tokens(caller),
        researchers=list_researchers(caller) if caller.is_superuser else [],
        invitations=list_invitations(caller) if caller.is_superuser else [],
        secret=secret,
        problems=problems,
    )


def _change_account(request: HttpRequest) -> str | Secret:
    caller, form = get_caller(request), request.POST
    username = form.get("username", "")
    match form.get("action"):
        case "change-password":
            old, new = form.get("old", ""), form.get("new", "")
            accounts.change_password(researcher=caller, old=old, new=new)
            update_session_auth_hash(request, caller)
            return "Your password is changed, and your other browsers are signed out."
        case "create-token":
            row, token = accounts.create_token(researcher=caller, name=form.get("name", ""))
            return Secret(f"API token “{row.name}”", token, "Whoever holds it can act as you.")
        case "revoke-token":
            accounts.revoke_token(researcher=caller, token_id=read_id(request))
            return "That token no longer works."
        case "invite":
            token = teams.invite_researcher(caller=caller, note=form.get("note", ""))
            return describe_invitation(request, token)
        case "withdraw":
            teams.withdraw_invitation(caller=caller, invitation_id=read_id(request))
            return "That invitation no longer works."
        case "reset":
            token = accounts.make_reset_token(caller=caller, username=username)
            link = get_origin(request) + reverse("reset-password", args=[token])
            advice = f"Send it to them alone. It works once, within {accounts.RESET_HOURS} hours."
            return Secret(f"Password reset link for {username}", link, advice)
        case "deactivate":
            orphans = accounts.deactivate_account(caller=caller, username=username)
            names = ", ".join(study.name for study in orphans)
            inherited = f" You now own what only they owned: {names}." if names else ""
            return f"{username} can no longer sign in.{inherited}"
        case "reactivate":
            accounts.reactivate_account(caller=caller, username=username)
            return f"{username} can sign in again."
    raise InputError("Use one of the buttons on this page.")


def _read_credentials(request: HttpRequest) -> dict[str, str]:
    return {field: request.POST.get(field, "") for field in ("username", "password")}


def _render(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    status = 400 if context.get("problems") else 200
    return render(request, f"account/{template}.html", context, status=status)
