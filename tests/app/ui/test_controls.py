"""What the page shows is what it uses, and what a visitor has typed is kept, in Chromium."""

import pytest
from playwright.sync_api import expect

from app.server.state import Choice
from tests.app.rig import clock, until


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
    "start": ("Find", "Move its start", 0, lambda state: state.question.choice.nudge_start),
    "end": ("Find", "Move its end", 0, lambda state: state.question.choice.nudge_end),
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
    for panel in ("Settings: band", "Take it away"):
        you.unfold(panel)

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

    you.tab("Find")
    pad, menu = you.page.get_by_label("Pad it to its bands"), you.page.get_by_label("Moment", exact=True)
    for move, padded in ((pad.click, True), (lambda: pad.press("Space"), False)):
        move()
        until(lambda: state_of(quick, you).question.choice == Choice(pad=padded))  # noqa: B023
    for move in (
        lambda: you.choose("Moment", "2:"),
        lambda: [menu.press(x) for x in ("ArrowDown", "ArrowDown", "Enter")],
    ):
        move()
        until(
            lambda: (
                (span := state_of(quick, you).question.choice.moment)
                and f"0:{span[0]:02.0f}" in menu.input_value().split()[1][:4]
            )
        )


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
    you["header h1"].click()
    you.page.keyboard.press("Tab")
    expect(you["#upload"]).to_have_css("outline-style", "solid")
    expect(you["#verdict"]).to_contain_text("Add a video")
    you.open(clock(tmp_path / "clock.mp4", seed=9))
    expect(you["#verdict"]).not_to_contain_text("Add a video")
    you.unfold("Take it away")
    expect(you.page.get_by_role("button", name="CSV")).to_be_hidden()

    (tmp_path / "notes.mp4").write_text("These are my notes.")
    you.send(tmp_path / "notes.mp4")
    expect(you["#status [role=alert]"]).to_contain_text("not a video")
    you.ask("a red square")
    expect(you["#status [role=alert]"]).to_have_count(0)
    expect(you.page.get_by_role("button", name="CSV")).to_be_visible()
