"""The annotator's calls."""

from typing import Any, cast
from uuid import UUID

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import extend_schema
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.api.annotate_schema import AnswerSerializer, RefusalSerializer, ScreenSerializer
from annotation.models import Annotator
from annotation.selectors import screens
from annotation.selectors.annotators import find_by_token
from annotation.services import answers, leasing

_REPLIES = {200: ScreenSerializer, 401: RefusalSerializer}


class LinkAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Annotator]:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        annotator = find_by_token(token.strip()) if scheme.lower() == "bearer" else None
        if annotator is None:
            raise AuthenticationFailed("This link is wrong or has been revoked.")
        return None, annotator

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class LinkScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = LinkAuthentication
    name = "annotatorToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        description = "The last path segment of an annotator's link."
        return {"type": "http", "scheme": "bearer", "description": description}


@extend_schema(tags=["Annotating"])
class AnnotatorView(APIView):
    authentication_classes = [LinkAuthentication]
    permission_classes = []

    @property
    def annotator(self) -> Annotator:
        return cast("Annotator", self.request.auth)

    @property
    def default_response_headers(self) -> dict[str, str]:
        return {**super().default_response_headers, "Cache-Control": "no-store"}


class NextView(AnnotatorView):
    @extend_schema(operation_id="annotate_next", request=None, responses=_REPLIES)
    def post(self, request: Request) -> Response:
        """Get the next task. Until it is answered, asking again gives the same one."""
        return Response(leasing.serve_next(self.annotator))


class AnswerView(AnnotatorView):
    @extend_schema(
        operation_id="annotate_answer",
        request=AnswerSerializer,
        responses=_REPLIES | dict.fromkeys([400, 404, 409], RefusalSerializer),
    )
    def post(self, request: Request) -> Response:
        """Answer a task, and get the next. A 200 means that the answer is on disk."""
        body = AnswerSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        answers.submit_answer(annotator=self.annotator, **body.validated_data)
        return Response(leasing.serve_next(self.annotator))


class AssignmentView(AnnotatorView):
    @extend_schema(
        operation_id="annotate_assignment", responses=_REPLIES | {404: RefusalSerializer}
    )
    def get(self, request: Request, assignment: UUID) -> Response:
        """Get one of your own tasks again, with your answers, in order to revise them."""
        found = screens.get_assignment(self.annotator, assignment)
        return Response(screens.describe_assignment(self.annotator, found))
