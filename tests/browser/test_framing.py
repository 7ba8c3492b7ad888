"""Panelist inside another site's frame, in Chromium, which withholds its cookies there."""

import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.browser.test_annotator_page import OVERALL, TEXTS, click, expect_state
from tests.browser.test_crowd import query


@pytest.fixture
def embed(page):
    """Shows an address in a frame of localhost, which is another site than 127.0.0.1."""

    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{escape(host.framed)}" height="600">'.encode())

    def show(address):
        host.framed = address
        page.goto(f"http://localhost:{host.server_port}/")
        return page.frames[1]

    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as host:
        threading.Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        yield show
        host.shutdown()


@pytest.fixture
def study(server):
    definition = {
        "instructions": "Choose.",
        "questions": [OVERALL],
        "recruiting": {"open_link": True, "platform": "other", "parameter": "worker"},
    }
    return server.create_study(definition, [{"item": "i", "source": "s", "outputs": TEXTS}])


def follow_to_new_tab(frame):
    with frame.page.context.expect_page() as opened:
        frame.get_by_role("link", name="Open in a new tab").click()
    return opened.value


def answer_the_task(server, study, tab):
    click(tab, "Start")
    expect_state(tab, "task")
    tab.keyboard.press("1")
    tab.keyboard.press("Enter")
    expect_state(tab, "done")
    return [row["annotator"] for row in server.export(study)]


def test_a_framed_open_link_leads_to_a_tab_that_keeps_the_participants_id(server, study, embed):
    [(token,)] = query(server, "SELECT open_token FROM annotation_study WHERE name = ?", study)
    link = f"{server.url}/o/{token}?worker=ann"
    tab = follow_to_new_tab(embed(link))
    click(tab, "Take part")
    assert answer_the_task(server, study, tab) == ["ann"]
    # Coming back through the frame resumes, and does not ask the person to join again.
    expect(follow_to_new_tab(embed(link))).to_have_url(tab.url)


def test_a_researchers_pages_cannot_be_framed(server, study, page, embed):
    server.sign_in(page)
    for path in ["sign-in/", f"studies/{study}/settings/", f"studies/{study}/preview/"]:
        assert embed(f"{server.url}/{path}").url.startswith("chrome-error:"), path
        headers = page.goto(f"{server.url}/{path}").headers
        assert headers["x-frame-options"] == "DENY"
        assert "frame-ancestors 'none'" in headers["content-security-policy"]


def test_a_framed_personal_link_leads_to_a_tab(server, study, embed):
    frame = embed(server.invite(study, "ada"))
    assert not frame.url.startswith("chrome-error:")
    assert answer_the_task(server, study, follow_to_new_tab(frame)) == ["ada"]
