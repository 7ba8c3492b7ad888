"""Routes for other programs and their authors."""

from django.urls import URLPattern, path

from annotation.web import health

urlpatterns: list[URLPattern] = [
    path("healthz", health.check_health, name="health"),
]
study_urlpatterns: list[URLPattern] = []
