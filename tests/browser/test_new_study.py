"""From a researcher's file to an annotator's first task."""

import pytest
from playwright.sync_api import expect

MOST_CLICKS = 5
# Kept in the tab's storage, so that the count outlives each page.
_COUNT_CLICKS = """
addEventListener("pointerdown", () => (sessionStorage.clicks = +(sessionStorage.clicks ?? 0) + 1));
"""


@pytest.mark.parametrize(
    ("file", "shape", "template", "judgments"),
    [
        ("goyal2022/cnn_outputs.csv", "wide", "Best-worst", "300"),
        ("reprohum/outputs.csv", "long", "A/B preference", "3,600"),
        ("summeval/outputs.jsonl", "nested", "Summarisation traits", "19,200"),
    ],
)
def test_a_file_becomes_a_link_in_five_clicks(
    server, open_page, shared_data, file, shape, template, judgments
):
    page = open_page(permissions=["clipboard-read", "clipboard-write"])
    server.sign_in(page)
    page.add_init_script(_COUNT_CLICKS)
    page.reload()
    page.get_by_role("link", name="New study").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_label("Drop your outputs").click()
    chooser.value.set_files(shared_data / file)
    expect(page.get_by_text(f"· {shape}")).to_be_visible(timeout=20_000)
    page.get_by_role("radio", name=template).click()
    expect(page.get_by_text(f"{judgments} judgments needed")).to_be_visible(timeout=20_000)
    page.get_by_role("button", name="Start study").click()
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert 0 < int(page.evaluate("sessionStorage.clicks")) <= MOST_CLICKS

    screen = open_page()
    screen.goto(page.evaluate("navigator.clipboard.readText()"))
    screen.get_by_role("button", name="Start").click()
    expect(screen.locator("main")).to_have_attribute("data-state", "task")
