"""Creating the first account."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.errors import InputError, NotFoundError
from annotation.services import accounts
from annotation.web.errors import show_problem


@login_not_required
def set_up(request: HttpRequest, token: str) -> HttpResponse:
    problems = []
    try:
        accounts.check_setup_token(token)
        if request.method == "POST":
            researcher = accounts.create_administrator(
                token=token,
                username=request.POST.get("username", ""),
                password=request.POST.get("password", ""),
            )
            login(request, researcher)
            return redirect("studies")
    except NotFoundError as error:
        return show_problem(request, 404, "This link no longer works", f"{error} Sign in instead.")
    except InputError as error:
        problems = error.problems
    status = 400 if problems else 200
    return render(request, "account/set_up.html", {"problems": problems}, status=status)
