"""What a reader does with the explorer, on the run and the comparison of mod.rs."""

import shlex
from urllib.parse import quote

from playwright.sync_api import Page, expect


def listed(page: Page) -> list[str]:
    return page.locator(".ex-row .ex-id").all_inner_texts()


def go_to(page: Page, fragment: str) -> None:
    page.evaluate("fragment => { location.hash = fragment }", fragment)


def sorts(page: Page) -> None:
    page.get_by_label("Instrument").select_option("recall")
    assert listed(page)[:2] == ["e3", "e2"]
    assert len(listed(page)) < 25, "rows out of view are drawn"
    for order, last_scored in [("gains", "e3"), ("losses", None)]:
        page.get_by_label("Sort by").select_option(order)
        page.get_by_role("listbox").press("End")
        assert listed(page)[-2:] == ["e4", "e6"], "the unscored and the flagged come last"
        assert last_scored in (None, listed(page)[-3])
    page.get_by_role("button", name="Previous").click()
    expect(page.locator("#ex-about")).to_contain_text("unscored: ")
    expect(page.locator("#ex-story")).to_contain_text("No answer, so unscored")


def filters(page: Page) -> None:
    count, search = page.locator("#ex-count"), page.get_by_label("Search")
    page.get_by_label("Label", exact=True).select_option(label="lang")
    page.get_by_label("Value").select_option(label="de (13)")
    expect(count).to_have_text("13 of 40 events")
    search.fill("guarantee")
    expect(count).to_have_text("0 of 40 events")
    page.get_by_role("button", name="Clear the filters").click()
    search.fill("lang=de b-3")
    assert sorted(listed(page)) == ["e3", "e30", "e33", "e36", "e39"]
    search.fill("GUARANTEE")
    page.get_by_label("in answers too").check()
    assert listed(page) == ["e7"]
    expect(page.locator("#ex-story")).to_contain_text("Broke a rule: no promises")
    search.fill("")
    for kind, events in [("flagged", ["e6"]), ("breaching", ["e7"]), ("lower", ["e3", "e2"])]:
        page.get_by_label("Show", exact=True).select_option(kind)
        assert listed(page) == events


def keys(page: Page) -> None:
    page.get_by_label("Label", exact=True).focus()
    for key in ["Tab", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#ex-title")).to_be_focused()
    expect(page.get_by_role("listbox").get_by_role("option", selected=True)).to_contain_text("e2")
    control, variant = (page.locator(".ex-pane").nth(at) for at in (0, 1))
    expect(control.locator(".ex-only")).to_have_text(["42"])
    expect(variant.locator(".ex-found")).to_have_text(["1,100 dollars"])
    expect(variant.locator(".ex-missed")).to_have_text(["42"])
    expect(page.locator(".ex-ruling")).to_have_text(["control is much better"] * 2)
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_be_focused()


def links(page: Page, odd_id: str) -> None:
    go_to(page, "event=nowhere")
    expect(page.get_by_role("alert")).to_have_text("This page has no event nowhere.")
    go_to(page, f"event={quote(odd_id)}")
    expect(page.locator("#ex-title")).to_have_text(odd_id)
    page.get_by_label("Repeat", exact=True).select_option(index=1)
    command = page.locator("#ex-command").inner_text()
    assert shlex.split(command) == ["reenact", "show", "--arm", "swap", "--repeat", "1", "--", "run", odd_id]
    page.get_by_role("link", name="Link to this event").click()
    page.reload()
    expect(page.locator("#ex-command")).to_have_text(command)
    expect(page.locator("#ex-title")).to_be_in_viewport()


def keeps_text(page: Page, markup: str) -> None:
    go_to(page, "event=e5")
    shown = markup.replace("\u202e", "U+202E").replace("\x1b", "U+001B")
    expect(page.locator(".ex-pane").nth(1)).to_contain_text(shown)
    expect(page.locator("#ex-about")).to_contain_text(shown)
    expect(page.locator("#injected")).to_have_count(0)


def compares(page: Page) -> None:
    page.get_by_label("Instrument").select_option("recall")
    assert listed(page) == ["e2", "e1", "e3"]
    expect(page.locator(".ex-pane h4")).to_have_text(["baseline old", "candidate old"])
    expect(page.locator(".ex-pane").nth(1).locator(".ex-missed")).to_have_text(["42", "prices"])
    assert "control" not in page.locator("#explorer").inner_text()
