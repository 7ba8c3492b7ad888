"""The root of all routes."""

from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("annotation.api.urls")),
    path("", include("annotation.web.urls")),
]

handler400 = "annotation.web.errors.show_bad_request"
handler404 = "annotation.web.errors.show_not_found"
handler500 = "annotation.web.errors.show_server_error"
