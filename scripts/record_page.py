"""Record docs/images/page.webp and page.png. It needs Chromium, and the page up on the bundled checkpoint.

python scripts/record_page.py http://127.0.0.1:7860
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
QUERIES = ("a white dog lies on the floor", "a train leaves the station", "skyscrapers at night")
SIZE = (960, 570)


def main(url: str) -> None:
    frames: list[Image.Image] = []
    lengths: list[int] = []
    with sync_playwright() as playwright:
        program = next(
            filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
        )
        page = playwright.chromium.launch(executable_path=program).new_page(
            viewport={"width": 1280, "height": 760}
        )

        def hold(seconds: float) -> None:
            frames.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
            lengths.append(round(1000 * seconds))

        expect.set_options(timeout=300_000)
        page.set_default_timeout(300_000)
        page.goto(url)
        expect(page.locator("#drawn i")).to_be_attached()
        page.get_by_role("button", name="Try the sample").click()
        expect(page.locator("#status")).to_contain_text("ready to search")
        hold(1)
        for query in QUERIES:
            for count in range(1, len(words := query.split()) + 1):
                page.locator("#query input").fill(" ".join(words[:count]))
                hold(0.18)
            page.locator("#query input").press("Enter")
            expect(page.locator("#verdict .asked")).to_contain_text(query)
            expect(page.locator("#moments img").first).to_be_visible()
            expect(page.locator("#timeline .chosen-span")).to_be_visible()
            page.wait_for_timeout(3000)
            hold(3)
            if page.locator("#verdict .is-found").count():
                page.get_by_role("button", name="Add to the piece").first.click()
                expect(page.locator("#moments .added")).to_be_visible()
                hold(0.8)
        page.get_by_role("tab", name="Piece").click()
        expect(page.locator("#edges .frames img")).to_have_count(8)
        page.wait_for_timeout(3000)
        hold(3)
    frames[lengths.index(3000)].quantize(256).save(IMAGES / "page.png", optimize=True)
    first, *rest = (frame.resize(SIZE, Image.Resampling.LANCZOS) for frame in frames)
    first.save(IMAGES / "page.webp", save_all=True, append_images=rest, duration=lengths, quality=80, loop=0)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:7860")
