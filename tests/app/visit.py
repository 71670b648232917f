"""What a person does in the page."""

from playwright.sync_api import expect

from tests.app.rig import until


class Visit:
    def __init__(self, browser, url, ready="#drawn i", also="data:"):
        self.page, self.faults = browser.new_page(), []
        """Scripts that failed, and requests for any other address."""
        self.page.set_viewport_size({"width": 1280, "height": 900})
        self.page.on("pageerror", lambda error: self.faults.append(error))
        ours = (url, also, "data:", "blob:")
        self.page.on("request", lambda r: r.url.startswith(ours) or self.faults.append(r.url))
        self.page.goto(url)
        expect(self[ready].first).to_be_attached()

    def start_again(self):
        self.faults.clear()
        self.page.set_viewport_size({"width": 1280, "height": 900})
        self.tab("Find")
        if self["#status .file"].count():
            self["#remove"].click()
            expect(self["#status .file"]).to_have_count(0)

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def unfold(self, name):
        heading = self.page.get_by_role("button", name=name).first
        if "open" not in heading.get_attribute("class").split():
            heading.click()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def choose(self, label, option):
        self.page.get_by_label(label, exact=True).click()
        self.page.get_by_role("option", name=option).click()

    def write(self, label, text):
        self.page.get_by_role("textbox", name=label).fill(text)

    def slide(self, label, value):
        self.page.get_by_label(f"number input for {label}").last.fill(str(value))

    def send(self, path):
        self["#upload input[type=file]"].set_input_files(path)

    def open(self, path):
        self.send(path)
        expect(self["#status"]).to_contain_text(path.name[-9:])
        expect(self["#status"]).to_contain_text("ready to search")

    def add_subtitles(self, path):
        self.unfold("More")
        with self.page.expect_file_chooser() as chooser:
            self.press("Use my subtitles")
        chooser.value.set_files(path)
        expect(self["#transcript .lines"]).to_be_attached()

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

    def drag_box(self, left, top, right, bottom):
        """On the player, by shares of its own box."""
        self["#player video"].scroll_into_view_if_needed()
        x, y, width, height = self["#player video"].bounding_box().values()
        self.drag((x + left * width, y + top * height), (x + right * width, y + bottom * height))

    def enter(self, query):
        self["#query input"].fill(query)
        self["#query input"].press("Enter")

    def ask(self, query):
        self.enter(query)
        expect(self["#verdict .asked"]).to_have_text(f"“{query}”")

    def download(self, click, folder):
        with self.page.expect_download() as caught:
            click()
        caught.value.save_as(path := folder / caught.value.suggested_filename)
        return path

    def chart(self, selector):
        """The traces and the layout, once drawn."""
        expect(self[f"{selector} .nsewdrag"].first).to_be_visible()
        return self[f"{selector} .js-plotly-plot"].evaluate("p => ({data: p.data, layout: p.layout})")

    def click_timeline(self, share, selector="#timeline"):
        self[selector].scroll_into_view_if_needed()
        box = until(self[f"{selector} .nsewdrag"].first.bounding_box)
        self.page.mouse.click(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
        return box["x"] + share * box["width"]

    def player_reaches(self, low, high, selector="#player"):
        self.page.wait_for_function(
            """([selector, low, high]) => {
                const video = document.querySelector(selector + " video");
                return video?.readyState > 1 && !video.seeking
                    && low <= video.currentTime && video.currentTime <= high;
            }""",
            arg=[selector, low, high],
        )

    def picture(self):
        """The player's shape, and the colour in the middle of each quarter of what it shows."""
        return self["#player video"].evaluate(
            """video => {
                const canvas = new OffscreenCanvas(40, 40).getContext("2d");
                canvas.drawImage(video, 0, 0, 40, 40);
                const at = (x, y) => [...canvas.getImageData(x, y, 1, 1).data].slice(0, 3);
                return {aspect: video.videoWidth / video.videoHeight,
                        top_left: at(10, 10), bottom_left: at(10, 30), bottom_right: at(30, 30)};
            }"""
        )
