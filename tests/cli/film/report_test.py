"""Checks report.html in a real browser."""

import shutil
import sys
from pathlib import Path

from browser import Browser
from program import SKIPPED, Case, main, repeated
from reels import film, spliced

CHOSEN = "document.querySelector('[aria-selected=true]')"


class Report(Case):
    def open(self, source):
        """Opens the report after moving it away from the result's other files."""
        shutil.move(self.result("shots-report", source) / "report.html", "alone.html")
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open("alone.html")
        return browser

    def check_self_contained(self, browser):
        self.assertEqual(
            browser.seen("Runtime.exceptionThrown") + browser.seen("Log.entryAdded"), []
        )
        asked = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
        others = [url for url in asked if not url.startswith("data:")]
        self.assertEqual(others, [Path("alone.html").resolve().as_uri()])

    def test_two_thousand_shots_by_keyboard(self):
        film("part.mov", spliced(*[5] * 10, size="128:72"), "-c:v", "mjpeg")
        browser = self.open(repeated("part.mov", 200, "a.mov"))
        self.assertEqual(browser.value("document.querySelectorAll('#sheet img').length"), 2000)
        browser.press(*["Tab"] * 5)
        self.assertEqual(browser.value("document.activeElement.id"), "shot-1")
        for keys, shot in [
            (["ArrowRight"], 2),
            (["ArrowDown"], 7),
            (["End"], 2000),
            (["ArrowRight", "PageUp"], 1985),
            (["/", *"1234", "Enter"], 1234),
            (["/", *"1:00", "Enter"], 301),
            (["+", "Home"], 1),
        ]:
            browser.press(*keys)
            self.assertEqual(
                browser.value(f"[{CHOSEN}.id, document.activeElement.id]"), [f"shot-{shot}"] * 2
            )
            top, bottom = browser.value(
                f"(b => [b.top, b.bottom])({CHOSEN}.getBoundingClientRect())"
            )
            self.assertGreaterEqual(top, browser.value("panel.getBoundingClientRect().bottom"))
            self.assertLessEqual(bottom, browser.value("innerHeight"))
        width = f"(i => i.decode().then(() => i.naturalWidth))({CHOSEN}.firstChild)"
        self.assertEqual(browser.value(width), 128)
        for canvas in "timeline", "curve":
            pixels = f"{canvas}.getContext('2d').getImageData(0, 20, {canvas}.width, 1).data.buffer"
            self.assertGreater(browser.value(f"new Set(new Uint32Array({pixels})).size"), 2)
        self.check_self_contained(browser)

    def test_names_stay_text_and_damage_shows(self):
        name = "<img src=x onerror=alert(1)> \"&amp;' {0} <!-- 기록"
        film(f"{name}/%02d.png", spliced(10, 10))
        Path(name, "15.png").unlink()
        browser = self.open(name)
        self.assertEqual(browser.value("document.querySelector('h1').textContent"), name)
        self.assertEqual(browser.value("document.title"), f"Shots of {name}")
        self.assertEqual(browser.value("document.images.length"), 2)
        self.assertEqual(
            browser.value("[...document.querySelectorAll('.damaged')].map(e => e.id)"), ["shot-2"]
        )
        self.check_self_contained(browser)


if __name__ == "__main__":
    if not shutil.which("chromium"):
        print("Skipped: there is no chromium")
        sys.exit(SKIPPED)
    main()
