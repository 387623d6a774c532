"""The calculator in headless Chromium, held to `predict`."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright
from samples import HOSTILE, sample
from travelling import PREDICTING, fitted_rows, model, new_rows, people, reloaded

import logit_report as lr
from logit_report.formula.functions import ARGUMENT_COUNTS, FUNCTIONS, SCORES

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

# Types each row into the form, and reads the numbers behind what is then shown.
ENTER = """rows => rows.map(row => {
  const form = document.querySelector('form');
  for (const control of form.elements) control.value = row[control.labels[0].textContent];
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
    shown = np.array(page.evaluate(ENTER, typed.to_dict("records")), float).reshape(-1, 3)
    expected = fit.predict(rows, True, level)[["probability", "conf_low", "conf_high"]]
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


def test_a_reader_types_with_the_keyboard_and_is_warned_outside_the_range(opened):
    fit = sample("binary")
    page, person = opened(fit), {"age": 30, "lwt": 110, "race": "black", "smoke": "no", "ht": 0, "ui": 0}
    for keys in ("30", "110", "b"):
        page.keyboard.press("Tab")
        page.keyboard.type(keys)
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    p, low, high = 100 * fit.predict(person, interval=True).iloc[0]
    assert re.findall(r"[\d.]+(?=%)", page.inner_text(".result")) == [
        f"{p:.1f}",
        "95",
        f"{low:.1f}",
        f"{high:.1f}",
    ]
    assert not re.search("[Oo]utside", page.inner_text(".calculator"))
    page.get_by_label("Weight (lb)").fill("251")
    assert "Outside the fitted range, 90 to 200" in page.inner_text("form")
    assert "may be far off" in page.inner_text(".result")
    assert not Axe().run(page).violations_count
    page.get_by_label("Weight (lb)").fill("")
    assert "Enter a value" in page.inner_text(".result") and "%" not in page.inner_text(".result")


@pytest.mark.parametrize(
    ("formula", "label", "value", "says"),
    [
        ("y ~ log(crp)", "crp", "0", "has no value"),
        ("y ~ cut(age, [40, 200])", "age", "300", "did not have"),
        ("y ~ age + twice", "twice", "3", "do not determine"),
        ("I(age > 55) ~ age", "age", "70", "not a certainty"),
    ],
)
def test_the_page_says_why_it_has_no_answer(opened, formula, label, value, says):
    page = opened(lr.fit(formula.replace("I(age > 55)", "old"), people().eval("old = age > 55")))
    page.get_by_label(label, exact=True).fill(value)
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
    assert "%" in page.inner_text(".result") and page.locator("img, b, i").count() == 0
    assert kind != "hostile" or set(page.locator("option").all_text_contents()) == set(HOSTILE)
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()


def test_the_page_holds_no_ones_value(tmp_path):
    text = model("survey").calculator(tmp_path / "risk.html").read_text("utf-8")
    found = np.array(re.findall(r"\d+\.\d{5,}", text), float)
    assert (
        not np.isclose(found[:, None], fitted_rows("survey")["age"], 1e-9, 0).any() and "Secret" not in text
    )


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
