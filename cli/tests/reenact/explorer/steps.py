"""What a reader does with the explorer, on the runs and the comparisons of mod.rs."""

import re
import shlex
from urllib.parse import quote

from playwright.sync_api import Page, expect


def listed(page: Page) -> list[str]:
    return page.locator(".ex-row .ex-id").all_inner_texts()


def go_to(page: Page, fragment: str) -> None:
    page.evaluate("fragment => { location.hash = fragment }", fragment)


def choices(page: Page, menu: str) -> list[str]:
    return page.get_by_label(menu, exact=True).locator("option").all_inner_texts()


def changes_arm(page: Page) -> None:
    arm, title = page.get_by_label("Arm", exact=True), page.locator("#ex-title")
    broke = listed(page)
    page.locator(".ex-row", has_text="B-2?").click()
    arm.select_option("control")
    expect(title).to_have_text("e2")
    expect(page.locator("#ex-count")).to_have_text("40 events")
    arm.select_option("swap")
    expect(title).to_have_text("e2")
    assert listed(page) == broke
    go_to(page, "event=e1&arm=control")
    expect(title).to_have_text("e1")
    arm.select_option("swap")
    expect(title).to_have_text("e1")
    expect(page.locator("#ex-unlisted")).to_be_visible()
    page.get_by_role("button", name="Next").click()
    expect(title).to_have_text(broke[0])


def sorts(page: Page) -> None:
    page.get_by_label("Show", exact=True).select_option("all")
    page.get_by_label("Sort by").select_option("losses")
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
    expect(control.locator(".ex-lost")).to_have_text(["42"])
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
    assert listed(page) == ["e2"]
    expect(page.locator(".ex-cause")).to_contain_text("No longer retrieved:prices")
    page.get_by_label("Show", exact=True).select_option("all")
    page.get_by_label("Instrument").select_option("recall")
    assert listed(page) == ["e2", "e1", "e3"]
    expect(page.locator(".ex-pane h4")).to_have_text(["baseline old", "candidate old"])
    expect(page.locator(".ex-pane").nth(1).locator(".ex-missed")).to_have_text(["42", "prices"])
    assert "control" not in page.locator("#explorer").inner_text()


def none_broke(page: Page) -> None:
    expect(page.locator("#ex-losses")).to_contain_text(re.compile("^No answer (broke|changed|fell) in swap"))
    assert sorted(listed(page)) == ["e1", "e2", "e3"]
    assert choices(page, "Show")[0] == "All (3)"
    expect(page.locator("#ex-groups")).to_be_hidden()
    expect(page.locator(".ex-cause")).to_have_count(0)


def opens_on_what_broke(page: Page) -> None:
    expect(page.locator("#ex-losses")).to_contain_text("25 of 120 answers broke in candidate.")
    expect(page.locator("#ex-count")).to_have_text("25 of 120 events")
    assert listed(page)[:2] == ["q10", "q7"], "wrong answers come before partial ones"
    expect(page.locator("#ex-title")).to_have_text("q10")


def marks_causes(page: Page) -> None:
    baseline, candidate = (page.locator(".ex-pane").nth(at) for at in (0, 1))
    lost, wrong = baseline.locator(".ex-lost"), candidate.locator(".ex-wrong")
    expect(lost).to_have_text(["$1500", "KX-10"])
    expect(wrong).to_have_text(["$99"])
    label = "mark => getComputedStyle(mark, '::after').content"
    assert [mark.first.evaluate(label) for mark in (lost, wrong)] == ['"\xa0lost"', '"\xa0unsupported"']
    expect(page.locator(".ex-cause del")).to_have_text(["SKU: KX-10"])


def counts(page: Page) -> None:
    group = page.get_by_role("button", name="refund").first
    page.get_by_label("Label", exact=True).select_option(label="lang")
    assert choices(page, "Value") == ["Any (25)", "en (17)", "de (8)"]
    group.press("Space")
    expect(group).to_have_attribute("aria-pressed", "true")
    expect(group).to_be_focused()
    assert choices(page, "Value") == ["Any (24)", "en (16)", "de (8)"]
    page.get_by_label("Value").select_option(label="de (8)")
    assert choices(page, "Show")[:2] == ["Broke (8)", "All (8)"]
    page.get_by_label("Search").fill("q1")
    assert sorted(listed(page)) == ["q105", "q120", "q15"]
    expect(group).to_contain_text("(3)")


def keeps_filters(page: Page) -> None:
    page.get_by_label("Sort by").select_option("sample")
    page.get_by_role("button", name="Next").click()
    events, link = listed(page), page.get_by_role("link", name="Link to this event").get_attribute("href")
    expect(page).to_have_url(page.url.split("#")[0] + link)
    page.reload()
    expect(page.locator("#ex-title")).to_have_text(events[1])
    assert listed(page) == events
    expect(page.get_by_role("button", name="refund", pressed=True)).to_be_visible()
    # A short link, as from a gate, lists its event whatever the filters were.
    for event, count in [("q7", "25 of 120 events"), ("q1", "120 events")]:
        go_to(page, f"event={event}&arm=candidate")
        expect(page.locator("#ex-title")).to_have_text(event)
        expect(page.locator("#ex-count")).to_have_text(count)
    go_to(page, "arm=none&show=none&sort=none&group=none&label=none&value={&search=q11")
    expect(page.locator("#ex-count")).to_have_text("2 of 120 events")
    page.get_by_label("Search").fill("q119")
    page.get_by_role("button", name="Show the 1 outside").click()
    assert listed(page) == ["q119"]


def on_a_phone(page: Page) -> None:
    page.set_viewport_size({"width": 375, "height": 667})
    rows, title = page.get_by_role("listbox"), page.locator("#ex-title")
    go_to(page, "show=broke")
    page.reload()
    expect(title).to_be_hidden()
    expect(page.locator(".ex-row").first).to_be_in_viewport()
    page.get_by_role("button", name="Search, sort and filter").press("Enter")
    page.get_by_label("Search", exact=True).fill("refund")
    rows.press("End")
    for leave in (page.go_back, page.get_by_role("button", name="Back to the list").click, lambda: page.keyboard.press("Escape")):
        chosen = rows.get_by_role("option", selected=True)
        chosen.click()
        expect(title).to_be_in_viewport()
        expect(rows).to_be_hidden()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.get_by_role("button", name="Previous").click()
        event = title.inner_text()
        leave()
        expect(rows).to_be_focused()
        expect(chosen.locator(".ex-id")).to_have_text(event)
        expect(chosen).to_be_in_viewport()
        expect(page.locator("#ex-count")).to_have_text("24 of 120 events")
    # A link to an event has no list before it in the history.
    go_to(page, "event=q7")
    expect(title).to_be_in_viewport()
    page.get_by_role("button", name="Back to the list").click()
    expect(rows.get_by_role("option", selected=True)).to_be_in_viewport()


def claims_only_change(page: Page) -> None:
    expect(page.locator("#ex-losses")).to_contain_text("cannot tell which answer is right")
    baseline, candidate = (page.locator(".ex-pane").nth(at) for at in (0, 1))
    expect(baseline.locator(".ex-lost")).to_have_text(["42"])
    expect(candidate.locator(".ex-wrong")).to_have_text(["7"])
    assert candidate.locator(".ex-wrong").evaluate("mark => getComputedStyle(mark, '::after').content") == '"\xa0new"'
