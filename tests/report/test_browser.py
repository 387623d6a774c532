"""The pages in headless Chromium."""

import io
import shutil
import subprocess

import numpy as np
import pytest
import statsmodels.formula.api as smf
from axe_playwright_python.sync_playwright import Axe
from lessons import descent, lesson
from PIL import Image
from playwright.sync_api import sync_playwright
from samples import HOSTILE, html_tables, numbers, read, sample

import logit_report as lr
from logit_report.report.wording.capitals import capitalised

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

PAGES = {
    "binary": lambda: sample("binary").report(),
    "multinomial": lambda: sample("seven_outcomes").report(),
    "korean": lambda: sample("multinomial").report(lang="ko"),
    "separated": lambda: sample("separated").report(),
    "long_labels": lambda: sample("long_labels").report(),
    "table": lambda: sample("interaction").table(),
    "comparison": lambda: lr.compare(sample("binary"), sample("interaction"), style="economics").report(),
    "textbook": lambda: lesson("multinomial"),
    "korean_textbook": lambda: sample("toy").textbook(lang="ko"),
}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def phone(browser):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    yield page
    page.close()


@pytest.mark.parametrize("name", PAGES)
def test_a_page_loads_nothing_fits_a_phone_and_passes_axe(phone, tmp_path, name):
    address, requests = PAGES[name]().save(tmp_path / "page.html").as_uri(), []
    phone.on("request", lambda request: requests.append(request.url))
    phone.goto(address)
    assert requests == [address]
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    phone.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    ids = phone.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))
    results = Axe().run(phone)
    assert not results.violations_count, results.generate_report()


@pytest.mark.parametrize("page", ["report", "textbook"])
def test_markup_in_labels_is_shown_as_text(phone, page):
    phone.set_content(getattr(sample("hostile"), page)(title="</title><i>mine</i>").to_html())
    assert phone.locator("img, script:not([data-copy], [data-sliders]), b, i").count() == 0
    text = phone.inner_text("body")
    assert all(label in text for label in [*HOSTILE, "<script>alert(1)</script>{{ 7 * 191 }}", "<i>mine</i>"])
    assert set(HOSTILE) & set(phone.locator("svg text").all_text_contents())


def test_in_a_notebook_styles_stay_in_their_cell_and_follow_a_dark_theme(phone):
    def page_with(cell):
        phone.set_content(
            '<body style="background:#111;color:#eee"><div id="outside"><h2>Mine</h2><p>text</p>'
            f'<table><tr><th>a</th><td>1</td></tr></table><svg><path d="M0 0h9"/></svg></div>{cell}'
        )
        return phone.evaluate(
            """[...document.querySelectorAll('#outside *')].map(getComputedStyle).map(
                style => [...style].map(name => style.getPropertyValue(name)))"""
        )

    assert page_with("") == page_with(sample("binary").report()._repr_html_())
    inks = phone.evaluate(
        "[...document.querySelectorAll('figure text')].map(text => getComputedStyle(text).fill)"
    )
    assert set(inks) == {"rgb(238, 238, 238)"}
    results = Axe().run(phone, options={"runOnly": ["color-contrast"]})
    assert not results.violations_count, results.generate_report()


@pytest.mark.parametrize("form", ["to_html", "_repr_html_"])
def test_a_figure_can_be_read_when_the_browser_darkens_the_page(phone, form):
    phone.context.new_cdp_session(phone).send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    phone.set_content(getattr(sample("binary").report(sections=["performance"]), form)())

    def brightness(selector):
        return np.asarray(Image.open(io.BytesIO(phone.locator(selector).first.screenshot())).convert("L"))

    assert np.median(brightness("figcaption")) < 50
    assert np.ptp(brightness("figure .tick-y text")) > 150


@pytest.mark.parametrize("name", ["binary", "long_labels", "table", "korean"])
def test_a_phone_shows_the_main_table_s_p_column(phone, name):
    phone.set_content(PAGES[name]().to_html())
    table = phone.locator(".table").first
    box = table.locator("thead tr:last-child th").last.bounding_box()
    assert 0 < box["x"] < box["x"] + box["width"] <= 390
    if name != "korean":  # two outcomes abreast: the other columns scroll beneath the P values
        assert table.locator(".scroll").evaluate("box => box.scrollWidth - box.clientWidth") == 0


def test_a_wide_screen_keeps_the_contents_in_view_and_the_tables_alike(phone):
    phone.set_viewport_size({"width": 1280, "height": 720})
    phone.set_content(sample("binary").report().to_html())
    phone.locator("nav a").last.click()
    assert phone.evaluate("scrollY") > 2000
    contents, tables = phone.locator("nav").bounding_box(), phone.locator("table:visible").all()
    assert 0 <= contents["y"] < contents["y"] + contents["height"] <= 720
    assert 0 <= contents["x"] < contents["x"] + contents["width"] < tables[0].bounding_box()["x"]
    assert len({round(table.bounding_box()["width"]) for table in tables}) == 1
    results = Axe().run(phone)
    assert not results.violations_count, results.generate_report()


@pytest.mark.parametrize(("kind", "columns"), [("binary", None), ("hostile", ["adjusted", "forest", "p"])])
def test_a_button_copies_a_table_with_its_rules_and_without_its_plot(phone, tmp_path, kind, columns):
    report = sample(kind).report(sections=["odds_ratios"], columns=columns)
    phone.context.grant_permissions(["clipboard-read", "clipboard-write"])
    phone.goto(report.save(tmp_path / "page.html").as_uri())
    phone.get_by_role("button", name="Copy").click()
    phone.get_by_role("button", name="Copied").wait_for()
    html, text = phone.evaluate(
        """navigator.clipboard.read().then(([item]) => Promise.all(
            ["text/html", "text/plain"].map(async type => (await item.getType(type)).text())))"""
    )
    table = next(report.document.tables).without_forest()
    rows = [[table.stub, *(column.title for column in table.columns)]]
    rows += [[capitalised(row.label, report.words), *map(str, table.cells(row))] for row in table.rows]
    assert html_tables(html.replace("&nbsp;", ""))[0][-len(rows) :] == rows
    lines = text.splitlines()
    assert lines[0] == f"Table 1. {table.title}"
    assert lines[-len(rows) - len(table.notes) :] == [*map("\t".join, rows), *table.notes]
    assert len({line.count("\t") for line in lines[1 : -len(table.notes)]}) == 1
    assert all(style in html for style in ("border-top", "border-bottom", "margin-left:9pt"))
    assert not any(tag in html for tag in ("<svg", "<img", "<script"))


def drawn(figure):
    """A figure's moving line and dot, in the units of its axes, as their printed ticks give them."""
    found = figure.locator("> svg").evaluate(
        """svg => {
            const ticks = [...svg.querySelectorAll(".tick-x, .tick-y")].map(tick => {
                const {x, y} = tick.querySelector("path").getPointAtLength(0);
                return [tick.getAttribute("class"), x, y, tick.textContent];
            });
            const line = svg.querySelector("polyline"), dot = svg.querySelector(".now");
            const [left, top] = [line.parentNode.x.baseVal.value, line.parentNode.y.baseVal.value];
            const points = [...line.points].map(({x, y}) => [x + left, y + top]);
            return {ticks, points: [...points, [dot.cx.baseVal.value, dot.cy.baseVal.value]]};
        }"""
    )
    values = []
    for axis, anchor in enumerate(("tick-x", "tick-y")):
        ticks = np.array(
            [[tick[1 + axis], *numbers(tick[3])] for tick in found["ticks"] if tick[0] == anchor]
        )
        values.append(np.polyval(np.polyfit(*ticks.T, 1), np.array(found["points"])[:, axis]))
    *line, dot = np.column_stack(values)
    return np.array(line), dot


def test_the_keyboard_moves_the_path_the_loss_and_the_sigmoid_together(phone):
    weight, y = read("birthwt")[["lwt", "low"]].to_numpy().T
    z = np.column_stack([np.ones(189), (weight - weight.mean()) / weight.std()])
    phone.set_content(lesson("one_slope").to_html())
    explorer = phone.locator("#rate .explorer")
    rate, step = (explorer.get_by_role("slider", name=name) for name in ("Learning rate", "Step"))
    step.press("Home")
    rate.press("Home")
    said = []
    for count in range(1, 10):
        step.press("ArrowRight")
        rate.press("ArrowRight")
        said.append(rate.get_attribute("aria-valuetext"))
        history = descent(z, y, numbers(said[-1])[0], count)
        b, losses = history[:, :2], history[:, -1]
        path, loss, curve = (drawn(figure)[0] for figure in explorer.locator("figure").all())
        assert path == pytest.approx(b, abs=1e-3)
        assert loss == pytest.approx(np.column_stack([range(count + 1), losses]), abs=2e-3, rel=1e-3)
        logits = b[-1, 0] + b[-1, 1] * (curve[:, 0] - weight.mean()) / weight.std()
        assert curve[:, 1] == pytest.approx(1 / (1 + np.exp(-logits)), abs=1e-3)
        readings = numbers(" ".join(explorer.locator("dd").all_inner_texts()))
        assert readings == pytest.approx([losses[-1], *b[-1]], abs=5.1e-5)
    assert "overshoots" in said[-3]
    assert "never settles" in said[-1]


def test_with_several_predictors_the_moving_curve_ends_at_the_sigmoid(phone):
    phone.set_content(lesson("ordinal").to_html())
    phone.get_by_role("slider", name="Learning rate").fill("6")
    logits, curve = drawn(phone.locator("#rate .explorer figure").last)[0].T
    assert curve == pytest.approx(1 / (1 + np.exp(-logits)), abs=2e-3)


def test_a_finger_moves_the_threshold_with_its_table_and_its_dot(browser):
    births = read("birthwt")
    p, y = smf.logit("low ~ lwt", births).fit(disp=0).predict(), births["low"].to_numpy() == 1
    with browser.new_context(viewport={"width": 390, "height": 800}, has_touch=True, offline=True) as device:
        page = device.new_page()
        page.set_content(lesson("one_slope").to_html())
        explorer = page.locator("#classification .explorer")
        slider = explorer.get_by_role("slider", name="Threshold")
        for share in (0.2, 0.3, 0.4):
            slider.tap(position={"x": share * slider.bounding_box()["width"], "y": 14})
            threshold = float(explorer.locator(".value").inner_text())
            assert threshold == pytest.approx(share, abs=0.03)
            predicted = p >= threshold
            counts = [np.sum((y == a) & (predicted == b)) for a in (False, True) for b in (False, True)]
            assert list(map(int, explorer.locator("tbody td").all_inner_texts())) == counts
            rates = 100 * np.array([predicted[y].mean(), 1 - predicted[~y].mean(), np.mean(predicted == y)])
            assert numbers(" ".join(explorer.locator("dd").all_inner_texts())) == pytest.approx(
                rates, abs=0.051
            )
            assert drawn(explorer.locator("figure"))[1] == pytest.approx([100 - rates[1], rates[0]], abs=0.05)


def test_without_its_script_the_lesson_is_complete_and_prints_its_folds_open(browser, tmp_path):
    with browser.new_context(java_script_enabled=False) as plain:
        page = plain.new_page()
        page.set_content(lesson("one_slope").to_html())
        assert page.locator("input:visible, .hint:visible, details p:visible").count() == 0
        assert page.locator(".explorer svg .live").count() == 4
        assert page.locator("#classification tbody td").all_inner_texts() == ["130", "0", "59", "0"]
        if not shutil.which("pdftotext"):
            pytest.skip("pdftotext is not installed")
        page.pdf(path=tmp_path / "lesson.pdf")
    printed = subprocess.check_output(["pdftotext", tmp_path / "lesson.pdf", "-"], text=True)
    assert "First differentiate the sigmoid" in printed
    assert "each coefficient costs 2" in printed


def test_without_a_maths_font_brackets_span_the_matrix_and_what_scrolls_is_shaded(phone):
    phone.set_content(lesson("multinomial").to_html())
    phone.add_style_tag(content="math { font-family: sans-serif !important }")
    formula = phone.locator("#covariance .worked")
    style = "element => getComputedStyle(element)."
    assert formula.locator("mtable").evaluate(style + "borderLeftStyle") == "solid"
    assert "(" not in formula.inner_text()
    assert formula.evaluate("box => box.scrollWidth > box.clientWidth")
    assert "scroll" in formula.evaluate(style + "backgroundAttachment").split(", ")[-1]
    assert "gradient" in formula.evaluate(style + "backgroundImage")
    wide = ".formula:not(:has(mtable))"
    assert not any(
        phone.locator(wide).evaluate_all("all => all.map(box => box.scrollWidth > box.clientWidth)")
    )
