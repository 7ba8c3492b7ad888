"""The shapes of the annotator's calls."""

from typing import Any

from rest_framework import serializers

Shape = serializers.Serializer[Any]


class RefusalSerializer(Shape):
    detail = serializers.CharField(help_text="Why the request was refused.")


class AnswerSerializer(Shape):
    assignment = serializers.UUIDField(source="assignment_id")
    answers = serializers.DictField(
        help_text='By question id, as in {"overall": "A", "fluency": {"A": 4, "B": 2}}.'
    )
    seconds = serializers.FloatField(
        required=False, min_value=0, help_text="Active time. By default, the time since the lease."
    )
    revision = serializers.BooleanField(
        required=False, help_text="Set when the person went back to change this answer."
    )


class ProgressSerializer(Shape):
    done = serializers.IntegerField()
    total = serializers.IntegerField(help_text="At most this many; others' work shrinks it.")


def _make_text_shape(name: str, *fields: str) -> Shape:
    members = {field: serializers.CharField(allow_blank=True) for field in fields}
    shape: Shape = type(name, (serializers.Serializer,), members)(required=False)
    return shape


class ScreenSerializer(Shape):
    state = serializers.CharField(help_text="task, wait, done, paused or closed.")
    progress = ProgressSerializer()
    previous = serializers.UUIDField(allow_null=True, help_text="Your answer before this one.")
    following = serializers.UUIDField(required=False, allow_null=True)
    assignment = serializers.UUIDField(required=False)
    answered = serializers.BooleanField(required=False)
    questions = serializers.ListField(child=serializers.DictField(), required=False)
    item = _make_text_shape("ShownItem", "source", "html")
    outputs = serializers.ListField(
        child=_make_text_shape("ShownOutput", "label", "text", "html"), required=False
    )
    answers = serializers.DictField(
        required=False, help_text="What you have already said of these outputs."
    )
