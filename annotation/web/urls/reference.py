"""Routes for other programs and their authors."""

from django.urls import URLPattern, path

from annotation.web import api_reference, health

urlpatterns: list[URLPattern] = [
    path("healthz", health.check_health, name="health"),
    path("api/", api_reference.show_reference, name="api-reference"),
]
study_urlpatterns: list[URLPattern] = []
