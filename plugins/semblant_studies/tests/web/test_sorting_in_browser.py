import copy
import re
from contextlib import nullcontext

import pytest
from playwright.sync_api import Error, expect

import pictures
from pages import (
    MEAN_COLOURS,
    PHONE,
    centre,
    double_click,
    finish,
    is_chromium,
    press,
    retype,
    slide,
    tap,
)

# Milliseconds to wait for learning and ranking, on a busy machine.
SLOW = 120_000
MARKUP = "<img src=x onerror=alert(1)>"
# Not by `route`, which in Firefox cannot pass on a request's body.
LOSE_A_REPLY = """() => {
    const send = fetch;
    window.fetch = async (path, options) => {
        const reply = await send(path, options);
        if (options.method !== "PUT" || !reply.ok) return reply;
        window.fetch = send;
        throw new TypeError("the reply was lost");
    };
}"""


class Board:
    """A simulated participant at a page. Pictures go by their places, from 0."""

    def __init__(self, page):
        self.page = page
        page.get_by_role("button", name="Start", exact=True).click()
        expect(page.get_by_role("status")).to_contain_text("0 of")

    def picture(self, place):
        return self.page.get_by_role("option", name=f"Picture {place + 1}", exact=True)

    def group(self, number):
        return self.page.locator(".groups .zone").nth(number - 1)

    def classes(self, class_of):
        seen = list(map(class_of, self.page.locator(".picture img").evaluate_all(MEAN_COLOURS)))
        return [[p for p, name in enumerate(seen) if name == each] for each in pictures.CLASSES]

    def by_mouse(self, places, group):
        for place in places:
            self.picture(place).click()
        self.picture(places[0]).drag_to(self.group(group))

    def by_keyboard(self, places, group):
        for place in places:
            self.picture(place).press("Space")
        self.page.keyboard.press(str(group))

    def by_touch(self, places, group):
        """Drags the first with a finger, and taps the rest."""
        slide(self.page, centre(self.picture(places[0])), centre(self.group(group)))
        self.expect(group, places[:1])
        for place in places[1:]:
            tap(self.picture(place))
        tap(self.group(group).get_by_role("button", name="Move here"))

    def expect(self, group, places):
        options = self.group(group).get_by_role("option")
        expect(options).to_have_count(len(places))
        labels = options.evaluate_all("all => all.map((each) => each.ariaLabel)")
        assert labels == [f"Picture {place + 1}" for place in places]

    @property
    def code(self):
        return self.page.locator(".standing code").inner_text()

    def expect_saved(self):
        expect(self.page.locator(".saving")).to_have_text("Saved")


@pytest.fixture
def board(invitation, new_page):
    return Board(new_page(f"/sort/{invitation['link']}"))


def test_three_people_sort_and_the_owner_searches_with_what_is_learned(
    collection, new_page, class_of
):
    owner = new_page("/#/studies")
    owner.get_by_role("link", name="New study").click()
    owner.get_by_label("Name", exact=True).fill(f"Pilot {MARKUP}")
    owner.get_by_label("Instructions").fill(f"By colour {MARKUP}")
    retype(owner.get_by_label("Most groups"), "3")
    owner.get_by_role("button", name="At random").click()
    expect(owner.get_by_role("button", name="Chosen (12)")).to_be_visible()
    owner.get_by_role("button", name="Start the study").click()
    link = owner.get_by_label("Link for participants").input_value()

    pages = [new_page(link), new_page(link), new_page(link, **PHONE)]
    expect(pages[0].get_by_text(f"By colour {MARKUP}")).to_be_visible()
    boards = list(map(Board, pages))
    classes = [board.classes(class_of) for board in boards]
    assert classes[0] != classes[1] or classes[0] != classes[2]
    ways = [boards[0].by_mouse, boards[1].by_keyboard, boards[2].by_touch]
    for number in (1, 2, 3):
        for board, move, own in zip(boards, ways, classes, strict=True):
            move(own[number - 1], number)
            if number == 2:
                board.page.reload()
                board.expect(1, own[0])
            board.expect(number, own[number - 1])
    pages[0].get_by_label("Name of group 1").fill(MARKUP)
    for board in boards:
        expect(board.page.locator(".groups .zone")).to_have_count(3)
        assert not re.search(r"brick|\.png|Pilot", board.page.content())
        finish(board.page)

    expect(owner.get_by_text("3 of 3 done")).to_be_visible()
    expect(owner.locator(".heat:not(.unknown)")).to_have_text(["1.00"] * 6)
    red = owner.locator(".consensus section").filter(has_text=MARKUP)
    expect(red.get_by_alt_text("brick/")).to_have_count(4)
    expect(owner.get_by_role("heading", level=1)).to_have_text(f"Pilot {MARKUP}")
    expect(owner.locator("img[src=x]")).to_have_count(0)

    owner.get_by_role("button", name="Learn a view").click()
    expect(owner.get_by_role("row", name="held-out images").first).to_contain_text(
        "→", timeout=SLOW
    )
    view = collection.info().views[-1]["name"]
    expect(owner.get_by_role("region", name="Views")).to_contain_text(f"{view} *", timeout=SLOW)
    owner.get_by_role("link", name="Search with it").click()
    expect(owner.locator("#view-0")).to_have_value(view)
    hits = collection.search(owner.locator("h1.name").inner_text(), views=view, k=20)
    expect(owner.locator(".column").first.locator(".name")).to_have_text(pictures.ids(hits))


def test_moves_made_while_the_server_is_away_are_not_lost(board, site):
    board.by_keyboard([0, 1], 1)
    board.expect_saved()
    site.stop()
    board.by_keyboard([2], 2)
    expect(board.page.locator(".saving")).to_contain_text("Offline")
    site.start()
    board.expect_saved()

    board.page.route("**/sorts/*", lambda route: route.abort(), times=1)
    board.by_keyboard([3], 2)
    board.page.reload()
    board.expect_saved()
    board.page.evaluate("localStorage.clear()")
    board.page.reload()
    board.expect(1, [0, 1])
    board.expect(2, [2, 3])


def elsewhere(board, new_page):
    """The same person, in another browser."""
    other = copy.copy(board)
    other.page = new_page(board.page.url.partition("#")[0])
    continue_with(other.page, board.code)
    return other


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_moves_made_offline_overwrite_nothing_and_the_person_chooses(board, new_page, is_reloaded):
    board.by_keyboard([0], 1)
    board.expect_saved()
    board.page.route("**/sorts/*", lambda route: route.abort())
    for place in (1, 2, 3):
        board.by_keyboard([place], 2)
    other = elsewhere(board, new_page)
    other.by_keyboard([9], 1)
    other.expect_saved()
    if is_reloaded:
        board.page.reload()
    board.page.unroute("**/sorts/*")
    expect(board.page.get_by_role("region", name="This window")).to_contain_text("4 pictures")
    expect(board.page.get_by_role("region", name="other window")).to_contain_text("2 pictures")
    other.page.reload()
    other.expect(1, [0, 9])

    press(board.page, "Keep this window's")
    board.expect(2, [1, 2, 3])
    board.expect_saved()
    other.page.reload()
    other.expect(2, [1, 2, 3])
    press(board.page, "Undo")
    board.expect(1, [0, 9])


def test_two_tabs_of_one_browser_each_keep_their_own_moves(board):
    other = copy.copy(board)
    other.page = board.page.context.new_page()
    other.page.goto(board.page.url.partition("#")[0])
    other.page.get_by_role("button", name="Continue as").click()
    other.expect(1, [])
    board.page.route("**/sorts/*", lambda route: route.abort())
    board.by_keyboard([5], 1)
    other.by_keyboard([1, 2], 1)
    other.expect_saved()
    board.page.unroute("**/sorts/*")
    press(board.page, "Keep the other window's")
    board.expect(1, [1, 2])
    press(board.page, "Undo")
    board.expect(1, [5])


def test_a_save_whose_reply_is_lost_is_no_other_windows(board):
    board.page.evaluate(LOSE_A_REPLY)
    board.by_keyboard([0], 1)
    expect(board.page.locator(".saving")).to_contain_text("Offline")
    board.by_keyboard([1], 1)
    board.expect_saved()
    board.expect(1, [0, 1])


@pytest.mark.parametrize(
    ("has_finished", "keeps_this"), [(False, True), (True, True), (True, False)]
)
def test_finish_hands_in_only_what_is_on_the_screen(
    board, collection, new_page, has_finished, keeps_this
):
    board.picture(0).focus()
    board.page.keyboard.type("12" * 6)
    board.expect_saved()
    other = elsewhere(board, new_page)
    other.by_keyboard([0], 3)
    other.expect_saved()
    if has_finished:
        finish(other.page)
    press(board.page, "Finish")
    press(board.page, "Yes, finish")
    if has_finished:
        expect(board.page.get_by_text("already finished in another window")).to_be_visible()
    else:
        expect(board.page.get_by_text("Nothing has been handed in yet")).to_be_visible()
        assert collection.studies.list() == []
    press(board.page, "Keep this window's" if keeps_this else "Keep the other window's")
    if keeps_this:
        finish(board.page)
    expect(board.page.get_by_role("heading", name="Thank you")).to_be_visible()
    expect(board.page.locator(".warning")).to_have_count(0)
    study = collection.studies.get("pilot")
    assert len(study.subjects) == 1
    assert len({group for *_, group in study.records()}) == (2 if keeps_this else 3)


def test_a_name_stays_when_a_finger_drags_a_picture(invitation, new_page):
    board = Board(new_page(f"/sort/{invitation['link']}", **PHONE))
    name = board.page.get_by_label("Name of group 1")
    tap(name)
    board.page.keyboard.type("Blue sky")
    board.by_touch([0, 1], 1)
    board.expect_saved()
    board.page.evaluate("localStorage.clear()")
    board.page.reload()
    expect(name).to_have_value("Blue sky")


@pytest.mark.parametrize("codes", [("", ""), ("?code=P01", "?code=P02")])
@pytest.mark.parametrize("has_started", [False, True])
def test_back_never_leads_to_the_last_persons_work(invitation, new_page, codes, has_started):
    link = f"/sort/{invitation['link']}"
    first = Board(page := new_page(link + codes[0]))
    first.by_keyboard([0], 1)
    first.expect_saved()
    page.goto(link + codes[1])
    expect(page.get_by_role("button", name="Start", exact=True)).to_be_visible()
    if has_started:
        Board(page)
    page.go_back()
    expect(page.get_by_role("button", name="Start", exact=True)).to_be_visible()
    page.reload()
    code = Board(page).code
    assert code == "P02" or not codes[1]


def test_a_links_code_outlasts_a_reload_during_an_outage(client, invitation, new_page, site):
    board = Board(new_page(f"/sort/{invitation['link']}?code=P01"))
    board.by_keyboard([0], 1)
    board.expect_saved()
    site.stop()
    board.by_keyboard([1], 1)
    # Chromium goes on to load its error page.
    settled = board.page.expect_event("load") if is_chromium(board.page) else nullcontext()
    with settled, pytest.raises(Error, match="CONNECTION_REFUSED"):
        board.page.reload()
    site.start()
    board.page.reload()
    board.expect(1, [0, 1])
    assert board.code == "P01"
    assert len(client.get("/api/study?name=pilot").json()["participants"]) == 1


def test_keys_ranges_undo_and_the_limit_on_groups(board):
    page = board.page
    expect(board.picture(0)).to_be_focused()
    for key in ("1", "2", "ArrowRight", "3", "4", "5"):
        page.keyboard.press(key)
    for group, places in enumerate([[0], [1], [3], [4]], start=1):
        board.expect(group, places)
    expect(page.locator(".groups .zone")).to_have_count(4)

    board.picture(6).click()
    board.picture(8).click(modifiers=["Shift"])
    board.group(2).get_by_role("button", name="Move here").click()
    board.expect(2, [1, 6, 7, 8])
    page.keyboard.press("Control+z")
    board.expect(2, [1])
    page.get_by_label("Redo").click()
    board.picture(7).press("0")
    board.expect(2, [1, 6, 8])
    page.get_by_label("Name of group 2").press_sequentially("Sky")
    page.reload()
    expect(page.get_by_label("Name of group 2")).to_have_value("Sky")
    page.get_by_label("Undo").click(click_count=2)
    board.expect(2, [1, 6, 7, 8])
    expect(page.get_by_role("button", name="Finish")).to_be_disabled()


@pytest.fixture
def large_board(empty, tmp_path, new_page):
    def large_board(count, max_groups=8, **options):
        for seed in range(count):
            pictures.save(pictures.picture("grass", seed, (16, 12)), tmp_path / f"many/{seed}.png")
        empty.index(tmp_path / "many", views="yuv/histogram", jobs=1)
        page = new_page("/static/icon.svg", **options)
        plan = {"study": "paper", "items": empty.gallery.numbers(), "max_groups": max_groups}
        page.goto(f"/sort/{page.request.post('/api/studies', data=plan).json()['link']}")
        return Board(page)

    return large_board


@pytest.mark.parametrize(("width", "height", "scrolls"), [(390, 720, "x"), (844, 390, "y")])
def test_a_finger_sorts_150_pictures_into_twelve_groups(large_board, width, height, scrolls):
    board = large_board(150, 12, **PHONE | {"viewport": {"width": width, "height": height}})
    page, first = board.page, centre(board.picture(0))
    for place in range(12):
        slide(page, first, centre(board.group(place + 1)), held=0.4 * (place > 0))
        board.expect(place + 1, [place])
    for number in (1, 12):
        expect(board.group(number)).to_be_in_viewport(ratio=1)

    tap(page.get_by_label("Open group 12"))
    page.get_by_label("Name of group 12").fill("Last")
    press(page, "Back to sorting")
    for place in (12, 13):
        tap(board.picture(place))
    tap(board.group(12).get_by_role("button", name="Move here"))
    board.expect(12, [11, 12, 13])
    expect(page.get_by_label("Name of group 12")).to_have_value("Last")

    start = centre(board.picture(34))
    slide(page, start, start | {scrolls: start[scrolls] - 150})
    expect(page.get_by_role("status")).to_have_text("14 of 150 sorted")
    expect(page.get_by_role("option", selected=True)).to_have_count(0)
    if is_chromium(page):
        expect(board.picture(14)).not_to_be_in_viewport()
    page.locator(".pile").evaluate("(pile) => pile.scrollTo(1e6, 1e6)")
    expect(board.picture(149)).to_be_in_viewport()


def test_a_hundred_pictures_are_all_in_sight_until_they_are_zoomed(large_board):
    page = (board := large_board(100)).page
    expect(board.picture(99)).to_be_in_viewport(ratio=1)

    board.picture(0).focus()
    page.keyboard.type("12345678")
    board.picture(8).click()
    board.picture(95).click(modifiers=["Shift"])
    page.keyboard.press("8")
    expect(page.get_by_role("status")).to_have_text("96 of 100 sorted")
    expect(board.picture(95)).to_be_in_viewport(ratio=1)
    page.get_by_role("slider", name="Zoom").fill("4")
    expect(board.picture(95)).not_to_be_in_viewport()
    double_click(board.picture(96))
    expect(page.get_by_role("dialog").get_by_alt_text("Picture 97")).to_be_visible()


def continue_with(page, code):
    page.get_by_label("Code to continue with").evaluate(
        "each => each.closest('details').open = true"
    )
    page.get_by_label("Code to continue with").fill(code)
    page.get_by_role("button", name="Continue", exact=True).click()


def test_people_who_share_a_browser_each_get_their_own_sort_and_find_it_by_their_code(
    board, invitation, new_page
):
    link, first = f"/sort/{invitation['link']}", board.code
    board.by_keyboard([0, 1], 1)
    board.expect_saved()
    board.page.goto(link)
    second = Board(board.page).code
    board.by_keyboard([7], 1)
    board.page.get_by_role("button", name="Pause").click()
    expect(board.page.get_by_role("dialog")).to_contain_text(second)
    board.page.get_by_role("button", name="Stop").click()
    board.page.get_by_role("button", name=f"Continue as {first}").click()
    board.expect(1, [0, 1])

    other_tab = board.page.context.new_page()
    other_tab.goto(link)
    assert Board(other_tab).code not in (first, second)
    board.page.reload()
    board.expect(1, [0, 1])

    board.page = new_page(link)
    continue_with(board.page, second.lower())
    board.expect(1, [7])


def test_a_sort_that_an_earlier_release_stored_goes_on(collection, invitation, new_page):
    arrangement = {"moves": 1, "groups": [{"name": "", "pictures": [3]}]}
    record = {"subject": "web-01", "order": invitation["items"], "arrangement": arrangement}
    collection.records.put(f"web/sorts/{invitation['link']}", "key", record | {"finished": False})
    page = new_page("/static/icon.svg")
    page.evaluate("""name => localStorage[name] = '["key"]'""", f"/sorting/{invitation['link']}")
    page.goto(f"/sort/{invitation['link']}")
    page.get_by_role("button", name="Continue as").click()
    expect(page.get_by_role("status")).to_have_text("1 of 12 sorted")


def test_a_link_with_a_code_that_was_opened_twice_leads_to_one_sort(client, invitation, new_page):
    page = new_page(f"/sort/{invitation['link']}?code=P01")
    expect(page.get_by_text("Your code is P01")).to_be_visible()
    client.post(f"/api/sorting/{invitation['link']}/sorts", json={"code": "P01"})
    assert Board(page).code == "P01"
    assert len(client.get("/api/study?name=pilot").json()["participants"]) == 1


def test_offline_moves_outlast_the_closing_of_the_study(board, client, site):
    board.by_keyboard([0], 1)
    board.expect_saved()
    site.stop()
    board.by_keyboard([1], 1)
    board.by_keyboard([2], 2)
    client.patch("/api/study?name=pilot", json={"open": False})
    site.start()
    expect(board.page.get_by_text("your last 2 moves did not reach it")).to_be_visible()
    board.page.reload()
    expect(board.page.get_by_role("heading", name="This study is closed")).to_be_visible()
    client.patch("/api/study?name=pilot", json={"open": True})
    board.expect(2, [2])
    board.expect_saved()
    assert client.get("/api/study?name=pilot").json()["participants"][0]["placed"] == 3


def test_nothing_can_be_moved_after_finishing_while_the_server_is_away(board, collection, site):
    board.picture(0).focus()
    board.page.keyboard.type("12" * 6)
    site.stop()
    board.page.get_by_role("button", name="Finish").click()
    board.page.get_by_role("button", name="Yes, finish").click()
    expect(board.page.get_by_role("heading", name="Sending your answers")).to_be_visible()
    expect(board.page.get_by_role("option")).to_have_count(0)
    board.page.keyboard.press("Control+z")
    site.start()
    expect(board.page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert len(collection.studies.get("pilot").records()) == 12


def test_a_picture_that_goes_missing_leaves_the_board(invitation, collection, new_page):
    page = new_page(f"/sort/{invitation['link']}")

    def remove_then_load(route):
        collection.remove(["brick/0.png"])
        route.continue_()

    page.route("**/pictures/*", lambda route: route.abort(), times=12)
    page.route("**/pictures/*", remove_then_load, times=1)
    board = Board(page)
    expect(page.get_by_role("status")).to_have_text("0 of 11 sorted")
    expect(page.get_by_role("option")).to_have_count(11)
    expect(page.locator(".blank")).to_have_count(0)
    page.get_by_role("option").first.focus()
    page.keyboard.type("12121212121")
    finish(board.page)
    assert len(collection.studies.get("pilot").records()) == 11


def test_a_groups_number_can_have_two_digits(client, collection, new_page):
    plan = {"study": "many", "max_groups": 12, "items": collection.gallery.numbers()}
    board = Board(new_page(f"/sort/{client.post('/api/studies', json=plan).json()['link']}"))
    board.picture(0).focus()
    board.page.keyboard.type("123456789" + "10" + "13")
    board.expect(10, [9])
    board.expect(1, [0, 10])
    board.expect(3, [2, 11])
    board.picture(9).press("1")
    board.expect(1, [0, 10, 9])


def test_on_a_phone_the_code_and_a_groups_name_can_be_read_during_a_move(invitation, new_page):
    board = Board(new_page(f"/sort/{invitation['link']}", **PHONE))
    board.picture(0).focus()
    board.page.keyboard.type("123")
    name = board.page.get_by_label("Name of group 1")
    name.fill("Wild animals")
    tap(board.picture(5))
    expect(board.group(1).get_by_role("button", name="Move here")).to_be_visible()
    for text in (name, board.page.locator(".standing code")):
        assert text.evaluate("each => each.scrollWidth <= each.clientWidth")
