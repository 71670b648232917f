"""What the page shows is what it uses, and what a visitor has typed is kept, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.app.rig import clock, length, subtitle, until

MORNING = 'she says "good morning"'

RING_IS_WHOLE = """element => {
    const style = getComputedStyle(element), own = element.getBoundingClientRect();
    const reach = parseFloat(style.outlineWidth) + parseFloat(style.outlineOffset) - 0.5;
    for (let outer = element.parentElement; outer.id !== "tabs"; outer = outer.parentElement) {
        const box = outer.getBoundingClientRect();
        const room = Math.min(own.left - box.left, own.top - box.top, box.bottom - own.bottom);
        if (getComputedStyle(outer).overflow !== "visible" && room < reach) return false;
    }
    return style.outlineStyle === "solid";
}"""


@pytest.fixture(scope="module")
def site_url(_quick):
    return _quick.url


def state_of(quick, you):
    return quick.host.known(f"page:{you.page.evaluate('ddmVtg.key()')}").state


def strength(number):
    return lambda state: state.controls[number].strength if state.controls else 0.6


SLIDERS = {
    "Band level": ("Find", "Band level", 0, lambda state: state.level),
    "Strictness": ("Find", "Strictness", 0, lambda state: state.strictness),
    "Length": ("Highlights", "Length", 0, lambda state: state.reel and state.reel.seconds),
    "Strength A": ("Lab", "Strength", 0, strength(0)),
    "Strength B": ("Lab", "Strength", 1, strength(1)),
}


def shows(box, move, expected):
    """None is any other number than before."""
    before = box.input_value()
    move()
    until(
        lambda: (
            box.input_value() != before if expected is None else float(box.input_value() or "nan") == expected
        )
    )


def test_every_control_shows_the_value_in_use_after_the_mouse_the_keyboard_and_reset(quick, you, tmp_path):
    you.open(clock(tmp_path / "clock.mp4", 11, seed=1))
    you.ask("a red square")
    you.unfold("More")

    def moved(name):
        tab, label, number, in_use = SLIDERS[name]
        you.tab(tab)
        box, bar = (
            you.page.get_by_label(f"{x} for {label}").nth(number) for x in ("number input", "range slider")
        )
        low, high, first = (
            float(x) for x in (bar.get_attribute("min"), bar.get_attribute("max"), box.input_value())
        )

        def typed(text, key):
            box.fill(text)
            box.press(key)

        for move, expected in (
            (lambda: bar.click(position={"x": 90, "y": 2}), None),
            (lambda: bar.press("ArrowRight"), None),
            (box.locator("..").get_by_label("Reset to default").click, first),
            (lambda: typed(str(high + 500), "Tab"), high),
            (lambda: typed(str(low - 500), "Enter"), low),
            (lambda: typed("", "Tab"), max(low, 0)),
            (lambda: box.press("ArrowUp"), None),
            (box.locator("..").get_by_label("Reset to default").click, first),
        ):
            shows(box, move, expected)
            if tab == "Highlights":
                you.press("Make the reel")
            until(lambda: in_use(state_of(quick, you)) == float(box.input_value()))

    for name in SLIDERS:
        moved(name)
    assert you["input[type=range]"].count() == len(SLIDERS)

    for label, option, field, value in (
        ("Filter B", "blur", "filter", "blur"),
        ("Video B", "before its", "video", "sample-camera"),
        ("Model B", "DDM-VTG", "model", "DDM-VTG"),
    ):
        you.choose(label, option)
        until(lambda: getattr(state_of(quick, you).controls[1], field) == value)  # noqa: B023
    for key in ("ArrowDown", "Enter"):
        you.page.get_by_label("Filter A", exact=True).press(key)
    until(
        lambda: (
            (state_of(quick, you).controls[0].filter or "None")
            in you.page.get_by_label("Filter A", exact=True).input_value()
        )
    )


@pytest.fixture
def talk(quick, you, tmp_path):
    """An answer of three moments. Subtitles say where they are, so that no model's judgement counts."""
    you.open(clock(tmp_path / "talk.mp4", 11, seed=2))
    lines = [(start, start + 1, "Good morning.") for start in (1, 4, 8)]
    you.add_subtitles(subtitle(tmp_path / "talk.srt", *lines))
    you.press("More")
    you.ask(MORNING)


def test_the_chosen_moment_is_one_thing_in_the_cards_the_timeline_and_the_player(talk, you):
    def is_chosen(start):
        expect(you["#moments [aria-current=true]"]).to_have_attribute("data-seek", f"{start}.0")
        you.player_reaches(start, start + 1)
        axis = you["#timeline .nsewdrag"].first.bounding_box()
        left = axis["x"] + axis["width"] * start / 11
        until(lambda: abs(you["#timeline .chosen-span"].bounding_box()["x"] - left) < 6)

    you.chart("#timeline")
    is_chosen(1)
    you.click_timeline(4.5 / 11)
    is_chosen(4)
    you.enter("the last one")
    is_chosen(8)
    you.press("Not this")
    is_chosen(1)

    you.drag_box(0.55, 0.1, 0.9, 0.45)
    expect(you["#verdict .asked"]).to_contain_text("the thing in your box at 0:01")
    until(lambda: you["#verdict img.like"].evaluate("image => image.naturalWidth"))
    assert you["#player video"].evaluate("video => video.paused")


def test_picks_are_trimmed_ordered_played_through_and_saved_after_a_reload(talk, quick, you, tmp_path):
    def picks_become(*spans):
        until(lambda: [(x.start, x.end) for x in state_of(quick, you).tray.picks] == list(spans))

    expect(you.page.get_by_role("tab", name="Piece")).to_be_hidden()
    you.press("Add all 3")
    you.ask("the first 2 seconds")
    you.tab("Piece")
    you["#picks .card"].nth(1).get_by_label("Remove from the piece").click()
    picks_become((1, 2), (8, 9))

    end = you.page.get_by_label("The end of the pick")
    expect(end).to_have_attribute("max", "30")  # The bar runs from 0 to 6 seconds, at five frames to each.
    x, y, width, height = you["#edges .frames"].bounding_box().values()
    you.drag((x + width * 2 / 6, y + height / 2), (x + width * 3 / 6, y + height / 2))
    picks_become((1, 3), (8, 9))
    you.player_reaches(2.8, 3, "#piece-player")
    expect(you[".edge.end b"]).to_have_text("0:03.00")
    end.press("ArrowRight")
    you.press("Start a frame earlier")
    picks_become((0.8, 3.2), (8, 9))
    you.press("Move later")
    picks_become((8, 9), (0.8, 3.2))

    you.page.reload()
    expect(you["#piece h2"]).to_have_text("2 picks, 3.4 seconds")
    you.press("Play it through")
    you.page.wait_for_function(
        """() => {
            const video = document.querySelector("#piece-player video");
            return video.paused && video.played.length && 3 < video.currentTime && video.currentTime < 8;
        }"""
    )
    assert you["#piece-player video"].evaluate("video => video.played.end(video.played.length - 1)") > 8.8
    assert length(you.download(lambda: you.press("Save as a video"), tmp_path)) == pytest.approx(
        3.4, abs=0.05
    )


def test_both_of_the_labs_players_move_to_their_moments(talk, you):
    you.tab("Lab")
    you.write("Query B", f"the last time {MORNING}")
    you.press("Compare A and B")
    you.player_reaches(1, 2, "#run-a")
    you.player_reaches(8, 9, "#run-b")


def test_the_keyboard_keeps_its_place_and_can_be_seen_in_the_dark_theme(quick, you, tmp_path):
    you.page.evaluate("document.body.classList.add('dark')")
    you["header h1"].click()
    you.page.keyboard.press("Tab")
    expect(you["#upload"]).to_have_css("outline-style", "solid")
    you.open(clock(tmp_path / "clock.mp4", seed=3))
    expect(you["#query input"]).to_be_focused()

    you.ask("a red square")
    for selector in ("#moments .moment", "#tools .chip", "#more > button", "[role=tab]"):
        you[f"{selector}:visible"].first.focus()
        assert you[":focus"].evaluate(RING_IS_WHOLE), selector

    you.tab("Lab")
    you.page.get_by_label("Filter A", exact=True).press("ArrowDown")
    expect(you["[role=listbox] .active"]).to_have_css("background-color", "rgb(11, 111, 176)")
    you.page.keyboard.press("Escape")
    you.page.evaluate("document.body.classList.remove('dark')")


def test_a_reload_keeps_the_visit_however_long_the_last_page_holds_its_lock(quick, you, visit, tmp_path):
    you.open(clock(tmp_path / "slow.mp4", seed=7))
    holder, key = visit(quick.url), you.page.evaluate("ddmVtg.key()")
    holder.page.evaluate("key => void navigator.locks.request(key, () => new Promise(() => {}))", key)
    you.page.reload()
    expect(you["#status"]).to_contain_text("slow.mp4")
    assert you.page.evaluate("ddmVtg.key()") == key


def test_the_tab_and_the_typing_outlast_a_theme_and_a_click_without_a_network(quick, you, tmp_path):
    you.open(clock(tmp_path / "clock.mp4", seed=8))
    you.ask("a red square")
    you["#query input"].fill("half a thought")
    you.tab("Chapters")
    you["#queries textarea"].fill("one\ntwo")

    def lose_the_network():
        you.page.context.set_offline(True)
        you.press("Find them all")
        expect(you[".toast-body"].first).to_be_visible()
        with you.page.expect_navigation():
            you.page.context.set_offline(False)

    for come_back in (lambda: you.page.goto(f"{quick.url}/?__theme=dark"), lose_the_network):
        come_back()
        expect(you["#status"]).to_contain_text("clock.mp4")
        expect(you.page.get_by_role("tab", name="Chapters")).to_have_attribute("aria-selected", "true")
        expect(you["#queries textarea"]).to_have_value("one\ntwo")
        expect(you["#query input"]).to_have_value("half a thought")

    you.press("Find them all")
    until(lambda: (asked := state_of(quick, you).chapters) and asked.queries == ("one", "two"))
    you.press("Remove")
    for _ in range(2):
        expect(you["#status"]).to_contain_text("Only you see")
        expect(you["#queries textarea"]).to_have_value("")
        expect(you["#query input"]).to_have_value("")
        you.page.reload()


def test_the_first_screen_follows_what_has_been_done(quick, you, tmp_path):
    expect(you["#verdict"]).to_contain_text("Add a video")
    for part in ("#picture", "#more", "#player", "#timeline"):
        expect(you[part]).to_be_hidden()
    you.open(clock(tmp_path / "clock.mp4", seed=9))
    expect(you["#verdict"]).not_to_contain_text("Add a video")
    you.unfold("More")
    expect(you.page.get_by_role("button", name="CSV")).to_be_hidden()

    (tmp_path / "notes.mp4").write_text("These are my notes.")
    you.send(tmp_path / "notes.mp4")
    expect(you["#video-notes [role=alert]"]).to_contain_text("not a video")
    you.ask("a red square")
    expect(you["#video-notes [role=alert]"]).to_have_count(0)
    expect(you.page.get_by_role("button", name="CSV")).to_be_visible()
