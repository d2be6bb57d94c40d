import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from reliability import assess, load_cohort
from reliability.ui.menu import MENU
from tests.browser import harness
from tests.browser.actions import assert_shows, go_to, level_button, press, visit

# Streamlit's own widgets have faults that are not ours to mend, so the check covers what the project draws.
OUR_CONTENT = {"include": [['[data-testid="stHtml"]'], ['[data-testid="stPlotlyChart"]']]}


def violations(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = page.evaluate("async part => (await axe.run(part, {resultTypes: ['violations']})).violations", OUR_CONTENT)
    return [(fault["id"], node["html"][:120]) for fault in found for node in fault["nodes"]]


@pytest.mark.parametrize(("theme", "width", "height"), [("light", 1366, 768), ("dark", 820, 1180)])
def test_the_verdict_is_in_view_and_our_content_passes_axe(app, browser, theme, width, height):
    with harness.new_page(browser, color_scheme=theme, viewport={"width": width, "height": height}) as page:
        visit(page, app.url)
        press(page, "Load an example")
        box = page.locator(".verdict").first.bounding_box()
        assert box["y"] + box["height"] <= height and box["x"] + box["width"] <= width
        assert violations(page) == []
        page.set_viewport_size(harness.VIEWPORT)
        visit(page, app.url)
        pages = [each for group in MENU.values() for each in group]
        # The research pages share one template, which the dark theme sees once.
        for _, link in pages[1 : None if theme == "light" else 1 - len(MENU["Research"])]:
            go_to(page, link)
            assert violations(page) == [], link


def test_a_patient_can_be_entered_by_keyboard_alone(app, page):
    visit(page, app.url)
    go_to(page, "One patient")
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.get_by_role("textbox", name="Age").evaluate("box => box === document.activeElement"):
            break
    page.keyboard.type("55")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(level_button(page, "Sex", "female")).to_be_checked()
    assert_shows(page, assess(load_cohort("cad"), {"age": 55, "sex": "female"}))
