"""Researchers' accounts."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, connection, transaction
from django.utils.crypto import constant_time_compare, salted_hmac

from annotation.errors import InputError, NotFoundError
from annotation.models import Researcher


def get_setup_token() -> str | None:
    """Return the token that creates the first account, or None once there is one."""
    if Researcher.objects.exists():
        return None
    return salted_hmac("panelist.setup", "first account", algorithm="sha256").hexdigest()[:32]


def check_setup_token(token: str) -> None:
    expected = get_setup_token()
    if expected is None or not constant_time_compare(token, expected):
        raise NotFoundError("This link has been used, or is not complete.")


@transaction.atomic
def create_administrator(*, token: str, username: str, password: str) -> Researcher:
    if connection.vendor == "postgresql":
        # There is no row to lock yet, and two people must not both be first.
        with connection.cursor() as cursor:
            cursor.execute("LOCK TABLE annotation_researcher IN EXCLUSIVE MODE")
    check_setup_token(token)
    return create_account(username=username, password=password, administrator=True)


def create_account(*, username: str, password: str, administrator: bool = False) -> Researcher:
    researcher = Researcher(username=username.strip(), is_superuser=administrator)
    try:
        researcher.full_clean(exclude=["password"], validate_unique=False)
    except ValidationError:
        raise InputError("Username: use up to 150 letters, digits and @ . + - _ only.") from None
    try:
        validate_password(password, researcher)
    except ValidationError as error:
        raise InputError(error.messages) from None
    researcher.set_password(password)
    try:
        with transaction.atomic():
            researcher.save()
    except IntegrityError:
        raise InputError("Username: that one is taken.") from None
    return researcher
