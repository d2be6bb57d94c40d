from itertools import pairwise

from playwright.sync_api import expect

from reliability import assess, evaluate, load_cohort
from reliability.reports.patient.figure_words import p_values_reading
from tests.browser.actions import assert_shows, download, enter, go_to, main_text, pick, press, switch_to, upload, visit
from tests.browser.harness import choose, settle

MAN = {"age": 55, "sex": "male", "chest_pain": "atypical", "st_depression": 1.7, "thallium": "reversible defect"}


def test_form_file_model_epsilon_and_cohort_page_give_the_librarys_numbers(app, page):
    cad = load_cohort("cad")
    visit(page, app.url)
    assert "No findings yet" in main_text(page)
    enter(page, "Age", "55")
    pick(page, "Sex", "male")
    pick(page, "Chest pain", "atypical")
    enter(page, "ST depression", "1,7")
    pick(page, "Thallium scan", "reversible defect")
    assert_shows(page, assess(cad, MAN))
    switch_to(page, "Checks")
    assert p_values_reading(assess(cad, MAN)) in main_text(page)
    switch_to(page, "RVM")
    switch_to(page, "20%")
    choose(page, "Physicians' pre-test table", "ESC 2019")
    assert_shows(page, assess(cad, MAN, "rvm", 0.2, "esc-2019"))

    press(page, "From a file")
    assert download(page, "Download the template").decode("utf-8-sig").startswith("patient_id,age (years),sex (")
    upload(page, "one.csv", "Patient ID;Age;Sex;cp\n**A-17**;63;F;4\n")
    assert "Rows copied from the UCI archive" in main_text(page)
    page.get_by_text("Rows copied from the UCI archive").click()
    settle(page)
    from_file = assess(cad, {"age": 63, "sex": "female", "chest_pain": "typical"}, "rvm", 0.2, "esc-2019")
    assert_shows(page, from_file)
    expect(page.get_by_role("textbox", name="Name or reference")).to_have_value("**A-17**")

    go_to(page, "Cohort results")
    text = main_text(page)
    for model in ("svm", "rvm"):
        result = evaluate(cad, model, 0.2)
        low, high = result.auc_interval
        assert f"{model.upper()} {result.auc:.3f} (95% interval {low:.3f} to {high:.3f})" in text
        assert f"one diagnosis for {result.single_rate:.0%}" in text
    expect(page.locator(".js-plotly-plot")).to_have_count(4)
    go_to(page, "One patient")
    assert_shows(page, from_file)


def test_the_setting_moves_the_answer_and_a_bad_prevalence_is_explained_and_kept(app, page):
    cad = load_cohort("cad")
    findings = next(iter(cad.definition.examples.values()))
    visit(page, app.url)
    press(page, "Load an example")
    assert_shows(page, assess(cad, findings, setting="clinic"))
    switch_to(page, "Like the cohort")
    assert_shows(page, assess(cad, findings, setting="cohort"))
    switch_to(page, "My own prevalence")
    for typed, message in (("100", "below 100%"), ("0", "above 0"), ("few", "not a number")):
        enter(page, "% with CAD", typed)
        assert message in page.get_by_role("alert").inner_text()
        expect(page.get_by_role("textbox", name="% with CAD")).to_have_value(typed)
        expect(page.get_by_role("textbox", name="Age")).to_have_value("62")
        expect(page.locator(".measure")).to_have_count(0)
    enter(page, "% with CAD", "7,5")
    assert_shows(page, assess(cad, findings, prevalence=0.075))


def test_the_whole_answer_is_on_a_laptops_first_screen_and_the_verdict_in_view_on_a_phone(app, page):
    page.set_viewport_size({"width": 1366, "height": 700})
    visit(page, app.url)
    press(page, "Load an example")
    expect(page.locator(".measure")).to_have_count(6)
    for part in (*page.locator(".measure").all(), page.locator(".verdict")):
        expect(part).to_be_in_viewport(ratio=1)
    enter(page, "Resting systolic pressure", "80")
    assert page.locator(".flags").bounding_box()["y"] < page.locator(".verdict").bounding_box()["y"]

    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("textbox", name="Age").scroll_into_view_if_needed()
    expect(page.locator(".phone-bar")).to_be_in_viewport(ratio=1)
    expect(page.locator(".phone-bar")).to_contain_text("under 90 mmHg")


def test_benchmark_data_is_offered_to_researchers_alone(app, page):
    title = load_cohort("digits").definition.title
    for path, offered in (("/", 0), ("/patient_list", 0), ("/cohort", 1)):
        visit(page, app.url + path)
        page.get_by_role("combobox", name="Cohort to learn from").click()
        page.get_by_role("combobox", name="Cohort to learn from").fill(title[:12])
        page.get_by_role("listbox").wait_for()
        expect(page.get_by_role("option", name=title)).to_have_count(offered)


def test_a_name_and_a_file_stay_with_their_own_patient(app, page):
    cad, other = load_cohort("cad"), load_cohort("hepatitis")
    visit(page, app.url)
    press(page, "From a file")
    upload(page, "smith.csv", "name,age,Cholesterol (mmol/L)\nSmith,61,5.2\n")
    expect(page.get_by_role("textbox", name="Total cholesterol (mmol/L)")).to_have_value("5.2")
    choose(page, "Cohort to learn from", other.definition.title)
    assert "smith.csv" not in main_text(page)
    enter(page, "Name or reference", "Jones")
    choose(page, "Cohort to learn from", cad.definition.title)
    assert "Patient: Smith" in page.locator(".verdict").inner_text() and "smith.csv" in main_text(page)
    assert_shows(page, assess(cad, {"age": 61, "cholesterol": 5.2}, units={"cholesterol": "mmol/L"}))

    choose(page, "Cohort to learn from", other.definition.title)
    press(page, "New patient")
    choose(page, "Cohort to learn from", cad.definition.title)
    assert "No findings yet" in main_text(page) and "smith.csv" not in main_text(page)
    expect(page.get_by_role("textbox", name="Name or reference")).to_have_value("")


def test_an_upright_tablet_clips_no_switch_and_overlaps_no_step(app, page):
    page.set_viewport_size({"width": 820, "height": 1180})
    visit(page, app.url)
    expect(page.get_by_role("radio", name="20%")).to_be_in_viewport(ratio=0.99)
    press(page, "Load an example")
    switch_to(page, "Work-up")
    ticks = page.locator(".xtick text")
    expect(ticks).to_have_count(4)
    boxes = [tick.bounding_box() for tick in ticks.all()]
    assert all(left["x"] + left["width"] <= right["x"] + 2 for left, right in pairwise(boxes))


def test_nine_diagnoses_and_nothing_typed_is_lost_until_new_patient(app, page):
    abdominal = load_cohort("abdominal-pain")
    visit(page, app.url)
    enter(page, "Age", "61")
    choose(page, "Cohort to learn from", abdominal.definition.title)
    press(page, "Load an example")
    if page.get_by_role("button", name="Calculate").count():
        press(page, "Calculate")
    findings = next(iter(abdominal.definition.examples.values()))
    for label, epsilon in (("1%", 0.01), ("20%", 0.2)):
        switch_to(page, label)
        assert_shows(page, assess(abdominal, findings, epsilon=epsilon))
    assert "simulated" in page.locator(".verdict").first.inner_text()
    enter(page, "Pulse", "")
    expect(page.locator(".verdict h2")).to_have_text("No answer yet")
    expect(page.locator(".measure")).to_have_count(0)

    choose(page, "Cohort to learn from", load_cohort("cad").definition.title)
    expect(page.get_by_role("textbox", name="Age")).to_have_value("61")
    press(page, "New patient")
    expect(page.get_by_role("textbox", name="Age")).to_have_value("")
    choose(page, "Cohort to learn from", abdominal.definition.title)
    assert "No findings yet" in main_text(page)
    expect(page.get_by_role("textbox", name="Age")).to_have_value("")
