"""Importing, exporting, files, versions and the list of projects."""

import re

from playwright.sync_api import expect

from tests.browser.editor import node, open_project, view, xml
from tests.editing.samples import TRADES, at, put
from tests.runs import StudioClient
from tests.samples import TOTALS, project, trades

CSV = b"i,n,1,ACME,12.5,2026-01-01 00:00:00\n"


def choose(page, button, **files):
    with page.expect_file_chooser() as chooser:
        button.click()
    chooser.value.set_files(
        [
            {"name": name.replace("_", "."), "mimeType": "text/plain", "buffer": content}
            for name, content in files.items()
        ]
    )


def test_a_project_from_another_server_is_imported_exported_and_mended(page):
    raw = TRADES.replace("price > 10", "price > @LEAST@").replace("\n", "\r\n").encode()
    page.goto("/")
    page.get_by_role("button", name="Import").click()
    choose(page, page.get_by_role("button", name="Choose files"), old_xml=raw)
    banner = page.locator(".needs-banner")
    expect(banner).to_contain_text("trades.csv is missing, and @LEAST@ has no value")

    page.get_by_role("button", name="Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Project XML").click()
    assert download.value.path().read_bytes() == raw
    page.get_by_role("button", name="Export", exact=True).click()
    with page.expect_download():
        page.get_by_role("menuitem", name="Package").click()
    expect(page.locator(".toast.warning")).to_contain_text(re.compile("leaves out .*trades.csv"))

    banner.get_by_role("button", name="Resolve").click()
    choose(page, page.get_by_role("button", name="Add files"), trades_csv=CSV)
    expect(page.get_by_role("heading", name="Input files")).to_have_count(0)
    page.get_by_label("@LEAST@").fill("10")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is missing")).to_be_visible()
    assert "@ESP_PROJECT_HOME@/test_files/trades.csv" in xml(page)


def test_a_version_is_named_compared_and_restored(page):
    open_project(page, xml=TRADES)
    node(page, "Totals").click()
    page.keyboard.press("Delete")
    view(page, "Changes")
    comparison = page.get_by_role("region", name="Comparison")
    expect(comparison.locator("del").last).to_have_text("Aggregate")
    page.get_by_role("button", name="Save as a named version").click()
    page.get_by_role("dialog").get_by_label("Name").fill("No totals")
    page.keyboard.press("Enter")
    expect(comparison.get_by_role("heading", level=2)).to_have_text("No totals")
    page.get_by_role("button", name="Version 1").click()
    page.get_by_role("button", name="Restore").click()
    expect(comparison.locator("ins").filter(has_text="Aggregate")).to_be_visible()
    assert xml(page) == TRADES


def test_a_file_is_uploaded_edited_and_keeps_its_line_ends(page, api):
    id = open_project(page, name="files")
    page.get_by_role("tab", name="Files", exact=True).click()
    choose(page, page.get_by_role("button", name="Upload files"), rates_csv=b"a\r\nb\r\n")
    page.get_by_role("button", name="rates.csv").first.click()
    page.get_by_label("Text of").fill("a\nb\nc\n")
    page.get_by_role("button", name="Save file").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert (
        api("GET", f"projects/{id}/file/text?path=test_files/rates.csv")["text"]
        == "a\r\nb\r\nc\r\n"
    )


def test_projects_are_renamed_found_duplicated_and_brought_back_from_the_bin(page, api):
    api("POST", "projects", data={"name": "listed"})
    page.goto("/")

    def act(name, action):
        page.get_by_role("button", name=f"Actions for {name}", exact=True).click()
        page.get_by_role("menuitem", name=action).click()

    act("listed", "Rename")
    page.get_by_role("dialog").get_by_label("Name").fill("wind farm")
    page.keyboard.press("Enter")
    act("wind_farm", "Duplicate")
    page.get_by_label("Search projects").fill("wind_farm")
    cards = page.get_by_role("list", name="Projects").get_by_role("link")
    expect(cards).to_have_text(["wind_farm_copy", "wind_farm"])
    act("wind_farm", "Delete")
    expect(cards).to_have_text(["wind_farm_copy"])
    page.get_by_role("button", name="Bin").click()
    page.get_by_role("listitem").filter(has_text="wind_farm").get_by_role(
        "button", name="Restore"
    ).click()
    expect(page.locator(".tile-link[href]")).to_have_count(2)


def test_a_change_is_shown_with_its_effect_on_results(page, studio):
    client = StudioClient(studio)
    id = client.create(project(TOTALS), trades(4))
    client.start()
    client.ending()
    highest = put(at("Totals"), ["figures", 0, "expression"], "ESP_aMax(price)")
    client.post(f"projects/{id}/commands", id="edit", base=0, command=highest)
    page.goto(f"/projects/{id}?view=changes")
    page.get_by_role("button", name="Run both").click()
    expect(page.get_by_role("region", name="Effect on results").locator(".change")).to_contain_text(
        ["the same 4 rows", "2 of 2 rows differname 'a': total from 4.0 to 3.0"]
    )


def test_a_missing_file_is_chosen_from_the_banner_and_followed_when_it_is_renamed(page):
    open_project(page, xml=TRADES)
    banner = page.locator(".needs-banner")
    choose(page, banner.get_by_role("button", name="Choose file"), march_csv=CSV)
    expect(node(page, "Trades")).to_contain_text("march.csv")
    page.get_by_role("tab", name="Files", exact=True).click()
    page.get_by_role("button", name="Actions for march.csv").click()
    page.get_by_role("menuitem", name="Rename or move").click()
    page.get_by_role("dialog").get_by_label("Path").fill("in/april.csv")
    page.keyboard.press("Enter")
    expect(node(page, "Trades")).to_contain_text("april.csv")
    expect(banner).to_have_count(0)
    assert "@ESP_PROJECT_HOME@/in/april.csv" in xml(page)
