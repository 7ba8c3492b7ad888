import pytest
from django.core.management import call_command

from annotation.models import Researcher
from annotation.services.accounts import get_setup_token
from tests.support.studies import invite, make_researcher, make_study, work

pytestmark = pytest.mark.django_db


@pytest.fixture
def owner(client):
    researcher = make_researcher("owner")
    client.force_login(researcher)
    return researcher


def test_the_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run")


def test_the_setup_link_works_once(client):
    link = f"/setup/{get_setup_token()}"
    assert client.get("/setup/wrong").status_code == 404
    assert client.post(link, {"username": "first", "password": "short"}).status_code == 400
    assert client.post(link, {"username": "first", "password": "long enough"}).status_code == 302
    assert client.post(link, {"username": "second", "password": "long enough"}).status_code == 404
    assert list(Researcher.objects.values_list("username", "is_superuser")) == [("first", True)]


def test_researchers_see_their_own_studies_and_the_administrator_the_command_lines(client, owner):
    make_study(name="owned", caller=owner)
    make_study(name="scripted")
    administrator = make_researcher("admin", administrator=True)
    for researcher, visible, hidden in [
        (owner, "owned", "scripted"),
        (administrator, "scripted", "owned"),
    ]:
        client.force_login(researcher)
        assert [study.name for study, _ in client.get("/").context["rows"]] == [visible]
        for page in ["", "results/", "judgments.csv", "annotators/", "settings/", "preview/"]:
            assert client.get(f"/studies/{visible}/{page}").status_code == 200
            foreign = client.get(f"/studies/{hidden}/{page}")
            assert foreign.status_code == 404
            assert foreign.content == client.get(f"/studies/missing/{page}").content


def test_a_bad_setting_is_named_and_the_form_keeps_what_was_typed(client, owner):
    study = make_study(caller=owner)
    form = {"title": "Typed", "annotators_per_task": "0", "lease_minutes": "30"}
    page = client.post(f"/studies/{study.name}/settings/", form)
    assert page.status_code == 400
    assert b"annotators_per_task: this should be greater than or equal to 1" in page.content
    assert b'value="Typed"' in page.content


def test_a_preview_leases_nothing(client, owner):
    study = make_study(caller=owner, items=1)
    config = client.get(f"/studies/{study.name}/preview/").context["config"]
    assert len(config["preview"]["tasks"]) == 1
    assert len(work(invite(study, "u"))) == 1
