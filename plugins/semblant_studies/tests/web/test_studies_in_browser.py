import re
from collections import Counter

import pytest
from playwright.sync_api import expect

import pictures
import semblant
from pages import PHONE, downloaded, finish, press, retype, tap

SHOWN = "images => images.map((image) => Number(image.src.match(/pictures\\/(\\d+)/)[1]))"


def trial(page, collection, link):
    """The ids of the pictures that are shown, once they are."""
    expect(page.locator(".option").first).to_be_visible()
    [record] = collection.records.list(f"web/sorts/{link}").values()
    numbers = [record["order"][p] for p in page.locator(".trial img").evaluate_all(SHOWN)]
    return [entry.id for entry in collection.gallery.entries(numbers)]


def test_a_study_of_triplets_from_its_form_to_the_completion_link(collection, new_page):
    page = new_page("/#/start")
    page.get_by_label("Name", exact=True).fill("threes")
    page.get_by_label("Task").select_option("triplet")
    retype(page.get_by_label("Trials each"), "3")
    page.get_by_label("Link to offer at the end").fill("https://example.org/done?id={code}")
    press(page, "Consent")
    press(page, "Question")
    page.get_by_label("Question", exact=True).fill("How old?")
    page.get_by_label("Choices").fill("young\nold\n")
    page.get_by_label("Column in the results").last.fill("age")
    press(page, "Take all")
    expect(page.get_by_role("button", name="Chosen (12)")).to_be_visible()
    page.get_by_role("main").get_by_role("link", name="Studies").click()
    page.get_by_role("link", name="New study").click()
    expect(page.get_by_label("Trials each")).to_have_value("3")
    page.reload()
    press(page, "Start the study")
    address = page.get_by_label("Link for participants").input_value()
    link = address.rpartition("/")[2]
    page.go_back()
    expect(page.get_by_role("button", name="Chosen (0)")).to_be_visible()

    page.goto(f"{address}?PROLIFIC_PID=5f3a&STUDY_ID=1")
    page.get_by_label("How old?").select_option("old")
    page.get_by_label("agree to take part").check()
    press(page, "Start")
    expected = []
    for key in ("1", "Backspace", "ArrowRight", "ArrowLeft", "2"):
        reference, left, right = trial(page, collection, link)
        page.keyboard.press(key)
        if key == "Backspace":
            expected.pop()
            page.goto(f"{address}?code=5F3A")
        else:
            near, far = (left, right) if key in ("1", "ArrowLeft") else (right, left)
            expected.append(("5f3a", reference, near, far))
    finish(page)
    study = collection.studies.get("threes")
    assert (study.records(), study.attributes["5f3a"]["age"]) == (expected, "old")

    page.goto(f"{address}?code=5f3a")
    expect(page.get_by_text("Your code is 5f3a")).to_be_visible()
    onward = page.get_by_role("link", name="Complete the study")
    expect(onward).to_have_attribute("href", "https://example.org/done?id=5f3a")


@pytest.mark.parametrize(
    ("task", "label", "meaning"),
    [
        ("odd-one-out", "Picture 2", lambda a, b, c: (a, c, b)),
        ("rating", "6", lambda a, b: (a, b, 6)),
    ],
)
def test_trials_are_answered_by_a_tap(client, collection, new_page, task, label, meaning):
    plan = {"study": "taps", "task": task, "trials": 1, "ask_code": True, "items": [0, 1, 2]}
    link = client.post("/api/studies", json=plan).json()["link"]
    page = new_page(f"/sort/{link}", **PHONE)
    page.get_by_label("Your code").fill("P7")
    press(page, "Start")
    shown = trial(page, collection, link)
    tap(page.get_by_role("button", name=label, exact=True))
    finish(page)
    assert collection.studies.get("taps").records()[0] == ("P7", *meaning(*shown))


@pytest.fixture
def rating(client, collection, new_page):
    """Opens P01's link to a study of eight trials."""
    plan = {"study": "pairs", "task": "rating", "trials": 8, "items": collection.gallery.numbers()}
    link = client.post("/api/studies", json=plan).json()["link"]
    return lambda: new_page(f"/sort/{link}?code=P01")


def test_a_double_click_or_key_is_one_answer(rating):
    press(page := rating(), "Start")
    for count, gap in enumerate((180, 260, 340), start=1):
        page.get_by_role("button", name="4", exact=True).hover()
        for _ in range(2):
            page.mouse.down()
            page.mouse.up()
            page.wait_for_timeout(gap)
        expect(page.get_by_role("status")).to_have_text(f"{count} of 8 answered")
    expect(page.locator(".trial")).to_be_visible()
    page.keyboard.type("44", delay=250)
    expect(page.get_by_role("status")).to_have_text("4 of 8 answered")


@pytest.mark.parametrize("answer", [1, 7])
def test_answers_from_two_browsers_are_merged(collection, rating, answer):
    press(stale := rating(), "Start")
    expect(stale.locator(".trial")).to_be_visible()
    other = rating()
    for step in "123":
        press(other, step)
    expect(other.locator(".saving")).to_have_text("Saved")
    press(stale, str(answer))
    if answer != 1:
        press(stale, "Keep this window's")
    expect(stale.get_by_role("status")).to_have_text("3 of 8 answered")
    press(stale, "4")
    expect(stale.get_by_role("status")).to_have_text("4 of 8 answered")
    expect(stale.locator(".saving")).to_have_text("Saved")
    link = stale.evaluate("location.pathname").removeprefix("/sort/")
    [record] = collection.records.list(f"web/sorts/{link}").values()
    assert record["answers"]["given"] == [answer, 2, 3, 4]


def test_the_heat_map_shows_whole_codes(collection, new_page):
    codes = [f"5f3a9c0e7b21d4468800aa0{n}" for n in range(3)]
    sorts = {code: {item: item[:5] for item in collection.ids()} for code in codes}
    collection.studies.add(semblant.Study.of_sorts(sorts, "pilot"))
    headings = new_page("/#/study?name=pilot", **PHONE).locator(".heat-map th")
    expect(headings).to_have_text(["", *codes, *codes])
    fits = "(th) => th.scrollWidth <= th.clientWidth && th.scrollHeight <= th.clientHeight"
    assert headings.evaluate_all(f"(all) => all.every({fits})")


def test_the_filter_of_subjects_applies_to_exports_and_learning(collection, new_page):
    sorts = {name: {item: item[:5] for item in collection.ids()} for name in ("al", "bo", "cy")}
    sides = {"al": {"side": "left"}, "bo": {"side": "right"}, "cy": {"side": "left"}}
    collection.studies.add(semblant.Study.of_sorts(sorts, "pilot").with_attributes(sides))
    page = new_page("/#/study?name=pilot")
    retype(page.get_by_label("Only subjects with"), "side == left")
    press(page, "Learn a view")
    learning = page.get_by_role("region", name="Learn a view")
    expect(learning).to_contain_text("learned from 2 subjects with side == left", timeout=120_000)
    page.reload()
    left = collection.studies.get("pilot", who="side == left")
    for label, expected in (("Export CSV", left), ("Anonymous CSV", left.anonymous())):
        assert downloaded(page.get_by_role("link", name=label)).decode() == expected.to_csv()
    expect(page.get_by_role("link", name="Map", exact=True).last).to_have_attribute(
        "href", re.compile("who=side")
    )


def test_no_study_starts_with_a_picture_that_changed_after_it_was_chosen(
    collection, new_page, photos
):
    page = new_page("/#/start")
    page.get_by_label("Name", exact=True).fill("pilot")
    press(page, "Take all")
    expect(page.get_by_role("button", name="Chosen (12)")).to_be_visible()
    pictures.save(pictures.picture("water", 9), photos / "brick/0.png")
    collection.index(jobs=1)
    press(page, "Start the study")
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    expect(page.get_by_role("button", name="Chosen (11)")).to_be_visible()


def test_a_sample_takes_the_place_of_chosen_pictures_only_if_asked_to(collection, new_page):
    page = new_page("/static/icon.svg")
    key = page.request.post("/api/selections", data={"items": [*range(6)]}).json()["key"]
    page.goto(f"/#/start?selection={key}")
    page.locator(".tray .choice").first.click()
    retype(page.get_by_label("Draw"), "3")
    for answer, count in (("Cancel", 5), ("Replace", 3), ("Add", 6)):
        press(page, "At random")
        press(page, answer)
        expect(page.get_by_role("button", name=f"Chosen ({count})")).to_be_visible()


def test_the_researcher_previews_corrects_and_is_told_what_removal_costs(
    client, invitation, new_page, site
):
    client.post(f"/api/sorting/{invitation['link']}/sorts")
    page = new_page("/#/study?name=pilot")
    press(page, "Edit the instructions")
    page.get_by_label("Instructions for participants").fill("By shape")
    press(page, "Save")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Preview").click()
    expect(opened.value.get_by_text("By shape")).to_be_visible()
    press(opened.value, "Start")
    expect(opened.value.get_by_role("option")).to_have_count(12)
    opened.value.close()

    page.reload()
    press(page, "Remove")
    expect(page.get_by_role("dialog")).to_contain_text("work in progress of 1 person will be lost")
    press(page, "Cancel")
    press(page, "Close the study")
    expect(page.get_by_role("dialog")).to_contain_text("unfinished work of 1 person is kept")
    press(page, "Close it")
    expect(page.get_by_role("button", name="Reopen the study")).to_be_visible()
    site.stop()
    expect(page.get_by_text(re.compile("server does not answer", re.I)).first).to_be_visible()
    site.start()
    expect(page.get_by_text(re.compile("server does not answer", re.I))).to_have_count(0)


def test_the_researcher_looks_at_people_leaves_one_out_and_compares_groups(collection, new_page):
    by_class = {item: item[:5] for item in collection.ids()}
    by_number = {item: item[-5] for item in collection.ids()}
    sorts = {"al": by_class, "bo": by_class, "cy": by_number, "di": by_number, "ed": by_class}
    sides = {name: {"side": "left" if own is by_class else "right"} for name, own in sorts.items()}
    collection.studies.add(semblant.Study.of_sorts(sorts, "pilot").with_attributes(sides))
    collection.learn("pilot", "ours", validate=False)
    page = new_page("/#/study?name=pilot")
    press(page, "cy")
    expect(page.get_by_role("dialog").get_by_role("heading", level=3)).to_have_count(4)
    press(page, "Close")
    press(page, "What it has learned")
    expect(page.get_by_role("dialog")).to_contain_text("Axis 1")
    press(page, "Close")

    page.get_by_label("Compare groups by").select_option("side")
    expect(page.get_by_role("row", name="Within right")).to_contain_text("1.000")
    expect(page.get_by_text("Out of date")).to_have_count(0)
    page.get_by_label("Include ed").uncheck()
    expect(page.get_by_text("Out of date")).to_be_visible()
    assert collection.studies.get("pilot").subjects == ["al", "bo", "cy", "di"]
    expect(page.get_by_role("region", name="When to stop")).to_contain_text("with 4 subjects")
    expect(page.get_by_label("Compare groups by")).to_have_value("side")

    retype(page.get_by_label("Only subjects with"), "side == 'left'")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Agreement")).to_contain_text("1.000 mean kappa")
    page.get_by_role("link", name="Show as a map").click()
    expect(page).to_have_url(re.compile(r"#/map\?study=pilot&who=side"))


def test_a_batch_joins_an_import_of_the_same_name_and_can_be_removed(
    collection, new_page, tmp_path
):
    owner = new_page("/#/start")
    owner.get_by_label("Name", exact=True).fill("pilot")
    retype(owner.get_by_label("Pictures each"), "4")
    press(owner, "Take all")
    expect(owner.get_by_role("button", name="Chosen (12)")).to_be_visible()
    press(owner, "Start the study")
    page = new_page(owner.get_by_label("Link for participants").input_value())
    press(page, "Start")

    rows = [f"web-01,{item},{item[:5]}" for item in collection.ids()]
    (tmp_path / "old.csv").write_text("\n".join(["subject,item,group", *rows, rows[0] + "s"]))
    owner.goto("/#/import")
    owner.get_by_label("Name", exact=True).fill("pilot")
    owner.get_by_label("Files", exact=True).set_input_files(tmp_path / "old.csv")
    press(owner, "Import")
    expect(owner.get_by_role("main").get_by_role("status")).to_contain_text("--conflicts")
    owner.get_by_text("Options").click()
    owner.get_by_label("--conflicts").select_option("first")
    press(owner, "Import")
    owner.get_by_role("link", name="Open pilot").click()

    expect(page.get_by_role("option")).to_have_count(4)
    page.get_by_role("option").first.focus()
    page.keyboard.type("1212")
    finish(page)
    people = owner.get_by_role("region", name="People")
    expect(people.get_by_role("status")).to_have_text("1 of 1 done · 1 imported")
    sizes = Counter(record[0] for record in collection.studies.get("pilot").records())
    assert sizes == {"web-01": 12, "web-01 (2)": 4}
    collection.studies.remove("pilot", subjects=["web-01 (2)"])
    expect(people.get_by_role("status")).to_have_text("1 imported · 1 removed")
