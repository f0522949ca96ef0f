"""With any plugin disabled, the page offers nothing that would fail."""

import re

import pytest
from playwright.sync_api import expect

import pictures
import semblant
from pages import give, press

MENU = {"analysis": "Map", "curation": "Findings", "duplicates": "Duplicates", "studies": "Studies"}


@pytest.mark.parametrize(
    "disabled", [*MENU, "evaluation", "tracing", "maintenance drawing approximate shards"]
)
def test_the_page_works_without(disabled, collection, site, new_page):
    ids = [entry.id for entry in collection.gallery.entries(range(12))]
    sorts = {"al": {name: name[0] for name in ids}, "bo": {name: name[0] == "b" for name in ids}}
    collection.studies.add(semblant.Study.of_sorts(sorts, "pilot"))
    site.registry = semblant.Registry(disabled=disabled)
    site.restart()
    page, failures = new_page(), []
    page.on("response", lambda reply: reply.ok or reply.status == 304 or failures.append(reply.url))

    def offers(name, plugin, role="button"):
        found = page.get_by_role(role, name=name, exact=True)
        expect(found).to_have_count(int(plugin != disabled))

    def visit(address, shown):
        page.goto(address)
        expect(page.locator(shown).first).to_be_visible()
        expect(page.locator('[aria-busy="true"], .notice')).to_have_count(0)
        # Warnings about the pictures are in order here, and those about the server are not.
        expect(page.locator(".warning", has_text=re.compile("plugin|failed"))).to_have_count(0)

    menu = [name for plugin, name in MENU.items() if plugin != disabled]
    expect(page.locator("nav a")).to_have_text(["Search", *menu])
    page.locator(".tick").first.click()
    offers("Study", "studies")
    press(page, "Show")
    expect(page.locator(".tile")).to_have_count(1)
    offers("Start a study", "studies", "link")
    visit("/#/search?like=0_0_0_30_30", ".hit")
    give(page, "drop", pictures.encoded(pictures.picture("water")))
    expect(page.get_by_role("button", name="Look for it as a small detail")).to_be_visible()
    expect(page.get_by_text("Its source was not")).to_have_count(int(disabled != "tracing"))

    visit("/#/duplicates", ".tile" if disabled == "duplicates" else ".job-body > :not(.job)")
    if disabled != "analysis":
        visit("/#/map?mapper=mds", ".plane")
        press(page, "Select")
        page.locator(".plane").hover(position={"x": 20, "y": 20})
        page.mouse.down()
        for corner in [(1270, 150), (1270, 710), (10, 710)]:
            page.mouse.move(*corner)
        page.mouse.up()
        expect(page.get_by_label("Clear the selection")).to_be_visible()
        if disabled == "studies":
            offers("Study", "studies")
    if disabled != "studies":
        visit("/#/start", ".choice")
        offers("Varied", "analysis")
        visit("/#/study?name=pilot", ".heat-map")
        expect(page.locator("main").get_by_role("link", name="Map", exact=True)).to_have_count(
            int(disabled != "analysis")
        )
        offers("Consensus groups", "analysis", "region")
        expect(page.get_by_role("region", name="Views")).to_contain_text("Kappa")
        expect(page.get_by_role("button", name="Learn a view")).to_be_visible()
    assert failures == []
