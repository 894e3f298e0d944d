"""Opens a page in the Chromium on PATH, and runs a test's steps on it: browser.py PAGE STEPS."""

import csv
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# Visible text, in HTML or SVG, with less than WCAG's 4.5:1 against what is behind it.
FAINT = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
  const luminance = layers => {
    for (const colour of ['white', ...layers]) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(byte => byte / 255)
      .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  return [...document.body.querySelectorAll('*')].flatMap(element => {
    const speaks = [...element.childNodes].some(n => n.nodeType === 3 && n.data.trim());
    if (!speaks || element.getBoundingClientRect().width <= 1) return [];
    const behind = [];
    for (let e = element; e; e = e.parentElement) behind.unshift(getComputedStyle(e).backgroundColor);
    const style = getComputedStyle(element);
    const ink = element instanceof SVGElement ? style.fill : style.color;
    const [a, b] = [luminance(behind), luminance([...behind, ink])];
    const ratio = (Math.max(a, b) + 0.05) / (Math.min(a, b) + 0.05);
    return ratio < 4.5 ? [`${element.textContent.slice(0, 40)} (${ratio.toFixed(2)})`] : [];
  });
}"""

# A plot's text that is under 11 px high, runs off the screen, or lies on other text.
ILLEGIBLE = """() => [...document.querySelectorAll('figure')].flatMap(figure => {
  const texts = [...figure.querySelectorAll('svg text')]
    .map(text => [text.textContent, text.getBoundingClientRect()]).filter(([, box]) => box.width);
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom - 2 && b.top < a.bottom - 2;
  return texts.filter(([, box], i) => box.height < 11 || box.left < 0 || box.right > innerWidth
    || texts.slice(0, i).some(([, other]) => meet(box, other))).map(([text]) => text);
})"""

FOCUS = """() => {
  const element = document.activeElement, style = getComputedStyle(element);
  if (element === document.body) return null;
  return [element.outerHTML.slice(0, 80), style.outlineStyle !== 'none' && parseFloat(style.outlineWidth) > 0];
}"""

# Elements whose text, background, border, fill or stroke is green.
GREEN = """() => [...document.querySelectorAll('*')].filter(element => {
  const style = getComputedStyle(element);
  return [style.color, style.backgroundColor, style.borderTopColor, style.fill, style.stroke].some(colour => {
    const [r, g, b] = (colour.match(/[\\d.]+/g) ?? []).map(Number);
    return g > r + 8 && g > b + 8;
  });
}).map(element => element.outerHTML.slice(0, 80))"""

# An SVG file's text that leaves the picture or lies on other text.
MISPLACED = """() => {
  const frame = document.querySelector('.paper').getBoundingClientRect();
  const texts = [...document.querySelectorAll('text')].map(text => [text.textContent, text.getBoundingClientRect()]);
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom - 2 && b.top < a.bottom - 2;
  return texts.filter(([, box], i) => box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom
    || texts.slice(0, i).some(([, other]) => meet(box, other))).map(([text]) => text);
}"""

MOST_TAB_STOPS = 60


def has_contrast(page: Page) -> None:
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        faint = page.evaluate(FAINT)
        assert not faint, f"faint text in the {theme} theme: {faint[:10]}"


def fits(page: Page, width: int) -> None:
    page.set_viewport_size({"width": width, "height": 800})
    needed = page.evaluate("document.documentElement.scrollWidth")
    assert needed <= width, f"it scrolls sideways: {needed} px on a screen of {width}"
    illegible = page.evaluate(ILLEGIBLE)
    assert not illegible, f"illegible plot text at {width} px: {illegible[:10]}"


def shows_focus(page: Page) -> None:
    for _ in range(MOST_TAB_STOPS):
        page.keyboard.press("Tab")
        focus = page.evaluate(FOCUS)
        if focus is None:
            return
        assert focus[1], f"no focus ring on {focus[0]}"


def inspect(page: Page) -> None:
    has_contrast(page)
    fits(page, 360)
    shows_focus(page)
    fits(page, 1280)


def opens_with(page: Page, *texts: str) -> None:
    """Each text is wholly on the first screen of a laptop and of a phone."""
    for width, height in ((375, 667), (1280, 720)):
        page.set_viewport_size({"width": width, "height": height})
        for text in texts:
            expect(page.locator("header").get_by_text(text).first).to_be_in_viewport(ratio=0.99)


def has_no_green(page: Page) -> None:
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        green = page.evaluate(GREEN)
        assert not green, f"green in the {theme} theme: {green[:5]}"


def downloads(page: Page) -> None:
    """Saves every plot and table by keyboard, and checks each file against the page."""
    assert page.context.browser
    viewer = page.context.browser.new_page(offline=True)
    page.evaluate("document.querySelectorAll('header details').forEach(fold => fold.open = true)")
    holders = page.locator("figure, .table").all()
    assert holders and page.locator(".scroll").count() == page.locator(".table").count()
    with tempfile.TemporaryDirectory() as folder:
        for holder in holders:
            # Chromium drops a page's downloads past ten in a second.
            page.wait_for_timeout(120)
            with page.expect_download() as started:
                holder.get_by_role("link", name="Download").press("Enter")
            file = Path(folder, started.value.suggested_filename)
            started.value.save_as(file)
            if holder.locator("table").count():
                rows = list(csv.reader(file.read_text(encoding="utf-8-sig").splitlines()))
                assert file.suffix == ".csv" and len(rows) == holder.locator("tr").count(), file.name
                continue
            viewer.goto(file.as_uri())
            assert file.suffix == ".svg" and not viewer.locator("parsererror, script").count(), file.name
            for marks in (".mark", ".bar", ".interval", ".band"):
                assert viewer.locator(marks).count() == holder.locator(marks).count(), (file.name, marks)
            assert "var(" not in file.read_text(encoding="utf-8"), file.name
            assert not viewer.evaluate(MISPLACED), (file.name, viewer.evaluate(MISPLACED))
            if page.locator("html.regression").count():
                assert not viewer.evaluate(GREEN), file.name
    viewer.close()


def main(file: str, steps: str) -> None:
    chromium = shutil.which("chromium")
    assert chromium, "these tests need `chromium` on PATH"
    address = Path(file).resolve().as_uri()
    faults: list[str] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
        page.on("console", lambda m: faults.append(f"console: {m.text}") if m.type == "error" else None)
        page.on("pageerror", lambda error: faults.append(f"script: {error}"))
        page.on("dialog", lambda dialog: (faults.append("a dialog opened"), dialog.dismiss()))
        page.on("request", lambda r: faults.append(f"request: {r.url}") if r.url != address else None)
        page.goto(address)
        exec(steps, {**globals(), "page": page, "expect": expect})  # noqa: S102 (the test's own steps)
        browser.close()
    assert not faults, faults


if __name__ == "__main__":
    main(*sys.argv[1:])
