"""The calculator in headless Chromium, held to `predict`."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright
from samples import HOSTILE, sample
from travelling import PREDICTING, model, new_rows, people, reloaded

import logit_report as lr
from logit_report.formula.functions import ARGUMENT_COUNTS, FUNCTIONS, SCORES

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

# Types each row into the form, and reads the numbers behind what is then shown.
ENTER = """rows => rows.map(row => {
  const form = document.querySelector('form');
  for (const control of form.elements) {
    control.value = row[control.labels[0].textContent];
    if (control.selectedIndex < 0) control.value = 'any other';
  }
  form.dispatchEvent(new Event('input'));
  return [...document.querySelectorAll('.outcome')].map(({dataset: d}) => [d.probability, d.low, d.high]);
})"""


@pytest.fixture(scope="module")
def phone():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page(viewport={"width": 390, "height": 800})


@pytest.fixture
def opened(phone, tmp_path):
    def opened(fit, **choices):
        phone.goto(fit.calculator(tmp_path / "risk.html", boundary_rows=True, **choices).as_uri())
        return phone

    return opened


def assert_agrees(page, fit, rows, level=0.95):
    typed = rows.assign(smokes=rows["smokes"].map({True: "yes", False: "no"})).astype(str)
    typed["flag"] = np.where(rows["flag"], "yes", "no")
    shown = np.array(page.evaluate(ENTER, typed.to_dict("records")), float).reshape(-1, 3)
    expected = fit.predict(rows, True, level)[["probability", "conf_low", "conf_high"]]
    is_far = np.zeros(len(rows), bool)
    for field in json.loads(page.inner_text("#calculator-model"))["fields"]:
        if not field["choices"]:
            values = rows[field["name"]]
            days = (values - pd.Timestamp("1970-01-01")).dt.days if field["is_date"] else values
            is_far |= ~days.between(*field["allowed"])
    assert is_far.mean() < 0.25
    expected[np.repeat(is_far, len(expected) // len(rows))] = np.nan
    np.testing.assert_allclose(shown, expected, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("kind", PREDICTING)
def test_the_page_gives_what_predict_gives(opened, kind):
    assert_agrees(opened(model(kind), level=0.9), model(kind), new_rows(), 0.9)


def test_a_loaded_model_has_the_same_page(opened, tmp_path):
    assert_agrees(opened(reloaded(model("interactions"), tmp_path)), model("interactions"), new_rows())


def test_levels_of_a_tables_own_type_are_chosen_by_their_text(opened):
    rows = people().assign(band=lambda table: pd.cut(table["age"], 3))
    fit = lr.fit("y ~ band + bs(I(crp**4), df=12)", rows)
    assert_agrees(opened(fit), fit, rows[:40])


def test_every_function_of_a_formula_means_the_same_on_the_page(opened):
    def call(name):
        count = 3 if name in SCORES else ARGUMENT_COUNTS.get(name, (1,))[-1]
        arguments = {1: "", 2: ", 1", 3: ", 0.3, 0.6"}[count]
        return f"{name}({'1 + ' if name == 'arccosh' else ''}(hour % 19 + 1) / 21{arguments})"

    others = "-age // 7 + (-age) % 7 + rint(stage + 0.5) + round(age, -1) + clip(age, None, 50)"
    conditions = "(not flag) + (arm in ['placebo']) + (stage != 2 or age <= 40) + (`seen on` >= '2021-01-01')"
    fit = lr.fit(f"y ~ I({' + '.join(map(call, FUNCTIONS))}) + I({others}) + I({conditions})", people())
    assert_agrees(opened(fit), fit, new_rows())


def type_in_turn(page, *entries):
    for keys in entries:
        page.keyboard.press("Tab")
        page.keyboard.type(keys)


def retype(page, label, keys):
    page.get_by_label(label, exact=True).click(click_count=3)
    page.keyboard.press("Delete")
    page.keyboard.type(keys)
    return page.get_by_label(label, exact=True).locator("..").inner_text()


def test_a_reader_types_with_the_keyboard_and_is_warned_outside_the_range(opened):
    fit = sample("binary")
    page, person = opened(fit), {"age": 30, "lwt": 110, "race": "black", "smoke": "no", "ht": 0, "ui": 0}
    assert page.evaluate("[...document.forms[0].elements].every(control => control.value === '')")
    type_in_turn(page, "30", "110", "b", "n", "n")
    assert "Enter a value" in page.inner_text(".result") and "%" not in page.inner_text(".result")
    type_in_turn(page, "n")
    p, low, high = (f"{100 * figure:.1f}" for figure in fit.predict(person, interval=True).iloc[0])
    assert re.findall(r"[\d.]+(?=%)", page.inner_text(".result")) == [p, "95", low, high]
    assert not re.search("[Oo]utside", page.inner_text(".calculator"))
    assert "Outside the fitted range, 90 to 200" in retype(page, "Weight (lb)", "251")
    assert "may be far off" in page.inner_text(".result")
    page.get_by_label("Weight (lb)").hover()
    page.mouse.wheel(0, 100)
    page.keyboard.press("Enter")
    assert page.get_by_label("Weight (lb)").input_value() == "251"
    for keys in ("-5", "4500", "11O", "1.1.0"):
        assert "Enter a number from 50 to 300." in retype(page, "Weight (lb)", keys)
        assert "Correct the marked field" in page.inner_text(".result") and "%" not in page.inner_text(
            ".result"
        )
    assert not Axe().run(page).violations_count


def test_a_comma_is_read_as_it_was_meant_or_questioned(opened):
    fit = lr.fit("y ~ cost", people().assign(cost=lambda table: 1000 * table["crp"]))
    page = opened(fit)
    meanings = {"0,1": 0.1, "812,5": 812.5, ",5": 0.5, "１２００": 1200, "1 200": 1200, "1,200.5": 1200.5}
    for keys, meant in (meanings | {"1.200,5": 1200.5, "0,250": 0.25, "250,000": 250}).items():
        assert (f"Read as {meant}." in retype(page, "cost", keys)) == ("," in keys)
        shown = float(page.get_attribute(".outcome", "data-probability"))
        assert shown == pytest.approx(fit.predict({"cost": meant})["yes"].item())
    assert "decimals or thousands" in retype(page, "cost", "1,200") and "%" not in page.inner_text(".result")


@pytest.mark.parametrize(
    ("formula", "entries", "says"),
    [
        ("y ~ log(crp)", ["0"], "has no value"),
        ("y ~ cut(age, [40, 80])", ["85"], "did not have"),
        ("y ~ age + twice", ["50", "90"], "do not determine"),
        ("old ~ age", ["70"], "not a certainty"),
    ],
)
def test_the_page_says_why_it_has_no_answer(opened, formula, entries, says):
    page = opened(lr.fit(formula, people().eval("old = age > 55")))
    type_in_turn(page, *entries)
    assert says in page.inner_text(".result") and "CI" not in page.inner_text(".result")


@pytest.mark.parametrize(
    ("kind", "lang"), [("long_labels", "en"), ("seven_outcomes", "ko"), ("hostile", "en")]
)
def test_the_page_loads_nothing_fits_a_phone_and_passes_axe(phone, opened, kind, lang):
    requests = []
    phone.on("request", lambda request: requests.append(request.url))
    page = opened(sample(kind), lang=lang, title="</title><i>mine</i>")
    assert requests == [page.url]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for control in page.locator("select").all():
        control.select_option(index=1)
    for control in page.locator("input").all():
        control.fill(
            control.locator("..").locator("p").inner_text().replace("~", " ").split()[-1].replace(",", "")
        )
    assert "%" in page.inner_text(".result") and page.locator("img, b, i").count() == 0
    assert kind != "hostile" or set(page.locator("option").all_text_contents()) == {*HOSTILE, "Choose…"}
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()


def test_a_case_control_study_has_no_calculator(tmp_path):
    rows = people().assign(y=lambda table: table["y"].map({"yes": "case", "no": "control"}))
    for fit in (
        lr.fit("y ~ age", rows),
        reloaded(lr.fit("y ~ age", people(), study="case-control"), tmp_path),
    ):
        with pytest.raises(lr.LogitReportError, match="share of cases was chosen"):
            fit.calculator(tmp_path / "risk.html")
    for options in ({"study": "cohort"}, {"weights": "w"}):
        assert lr.fit("y ~ age", rows, **options).calculator(tmp_path / "risk.html")


def test_what_a_page_cannot_do_is_refused(tmp_path):
    separated = people(60).assign(y=lambda table: table["age"] + table["hour"] > 60)
    for fit, name, reason in [
        (lr.fit("y ~ f(age)", people(), functions={"f": np.sqrt}), "a.html", "cannot run your own 'f'"),
        (lr.fit("y ~ age + hour", separated), "a.html", "rows next to the boundary"),
        (model("binary"), "a.docx", r"End the name with '\.html'"),
    ]:
        with pytest.raises(lr.LogitReportError, match=reason):
            fit.calculator(tmp_path / name)
    assert not list(tmp_path.iterdir())
