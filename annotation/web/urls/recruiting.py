"""Routes of the open link, and of setting it up."""

from django.urls import URLPattern, path

from annotation.web import open_link

urlpatterns = [path("o/<token>", open_link.enter_study, name="open-link")]
study_urlpatterns: list[URLPattern] = []
