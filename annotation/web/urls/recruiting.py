"""Routes of the open link, and of setting it up."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
study_urlpatterns: list[URLPattern] = []
