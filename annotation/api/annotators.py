"""Inviting and managing a study's annotators."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.annotate_schema import Shape
from annotation.api.base import StudyView, document
from annotation.api.fields import Body
from annotation.models import Annotator, Role
from annotation.selectors.access import get_role
from annotation.selectors.annotators import get_annotator, list_annotators
from annotation.selectors.links import make_personal_link
from annotation.services import annotators


class AnnotatorSerializer(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField()
    link = serializers.SerializerMethodField(help_text="Null for viewers, and once revoked.")
    answered = serializers.IntegerField(help_text="Tasks answered.")
    last_answer = serializers.DateTimeField(allow_null=True)
    revoked = serializers.BooleanField()
    excluded = serializers.CharField(allow_blank=True, help_text="The reason; empty if counted.")

    def get_link(self, annotator: Annotator) -> str | None:
        # A link lets its holder answer, which is more than a viewer may do.
        if self.context["role"] < Role.EDITOR or annotator.revoked:
            return None
        return make_personal_link(annotator, origin=self.context["origin"])


class NamesSerializer(Body):
    names = serializers.ListField(child=serializers.CharField())


class InvitedSerializer(Shape):
    annotators = AnnotatorSerializer(many=True)


class ExclusionSerializer(Body):
    reason = serializers.CharField(required=False, allow_blank=True)


class _View(StudyView):
    def describe(self, rows: list[Annotator]) -> Any:
        context = {"role": get_role(self.caller, self.study), "origin": self.origin}
        return AnnotatorSerializer(rows, many=True, context=context).data

    def describe_afresh(self, rows: list[Annotator]) -> Any:
        fresh = list_annotators(self.study).in_bulk([row.id for row in rows])
        return self.describe([fresh[row.id] for row in rows])


class AnnotatorsView(_View):
    @document("Annotators", "annotators_list", {200: AnnotatorSerializer(many=True)})
    def get(self, request: Request, name: str) -> Response:
        """List the annotators."""
        return self.send_page(list_annotators(self.study), self.describe)

    @document("Annotators", "annotators_invite", {201: InvitedSerializer}, request=NamesSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Get a link for each name. A known name keeps its link, unless that was revoked."""
        body = self.read_body(NamesSerializer)
        invited = annotators.invite_annotators(caller=self.caller, study=self.study, **body)
        return Response({"annotators": self.describe_afresh(invited)}, status=201)


class OneAnnotatorView(_View):
    @document("Annotators", "annotators_read", {200: AnnotatorSerializer})
    def get(self, request: Request, name: str, annotator_id: int) -> Response:
        """Get one annotator."""
        return Response(self.describe_afresh([get_annotator(self.study, annotator_id)])[0])


class ExcludeView(_View):
    @document(
        "Annotators", "annotators_exclude", {200: AnnotatorSerializer}, request=ExclusionSerializer
    )
    def post(self, request: Request, name: str, annotator_id: int) -> Response:
        """Stop counting a person's answers, and reopen their tasks. Nothing is deleted."""
        annotator = get_annotator(self.study, annotator_id)
        body = self.read_body(ExclusionSerializer)
        annotators.exclude_annotator(caller=self.caller, annotator=annotator, **body)
        return Response(self.describe_afresh([annotator])[0])


class RestoreView(_View):
    @document("Annotators", "annotators_restore", {200: AnnotatorSerializer})
    def post(self, request: Request, name: str, annotator_id: int) -> Response:
        """Undo an exclusion."""
        annotator = get_annotator(self.study, annotator_id)
        annotators.restore_annotator(caller=self.caller, annotator=annotator)
        return Response(self.describe_afresh([annotator])[0])


class RevokeView(_View):
    @document("Annotators", "annotators_revoke", {200: AnnotatorSerializer})
    def post(self, request: Request, name: str, annotator_id: int) -> Response:
        """Stop a link from working. The answers still count; invite the name for a new link."""
        annotator = get_annotator(self.study, annotator_id)
        annotators.revoke_link(caller=self.caller, annotator=annotator)
        return Response(self.describe_afresh([annotator])[0])
