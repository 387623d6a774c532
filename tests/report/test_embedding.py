"""Tables and figures inside a page of the user's own."""

import jinja2
import pytest
from samples import HOSTILE, html_tables, sample

import logit_report as lr


@pytest.mark.parametrize(("source", "autoescape"), [("{{ part }}", True), ("{{ part | e }}", False)])
def test_a_table_and_a_figure_drop_into_a_template_with_their_styles(source, autoescape):
    template, fit = jinja2.Template(source, autoescape=autoescape), sample("hostile")
    table, figure = (template.render(part=part) for part in (fit.table(), fit.figure("probability:g")))
    assert html_tables(table) == html_tables(fit.table().to_html())
    assert {cells[0] for cells in html_tables(table)[0]} >= set(HOSTILE)
    assert "<svg" in figure and "<figcaption>" in figure
    for html in (table, figure):
        assert html.startswith('<div class="logit-report"') and "<style>" in html
        assert not any(tag in html for tag in ("<html", "<img", "<script", "<b>"))


def test_a_comparison_and_a_saved_report_give_their_content(tmp_path):
    models = lr.compare(sample("intercept_only"), sample("binary"))
    assert models.__html__() == models.table().to_html(fragment=True)
    assert "<table" in sample("binary").report(tmp_path / "r.html", sections=["odds_ratios"]).__html__()


def test_quarto_gets_markdown_and_a_picture_and_leaves_the_html_alone():
    label = "@smith {{< env HOME >}} x^2^"
    table = lr.fit("y ~ x", {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}, labels={"x": label}).table()
    assert r"\@smith \{\{< env HOME >}} x\^2\^" in table._repr_markdown_()
    assert "data-quarto-disable-processing" in table._repr_html_() and "{{<" not in table._repr_html_()
    assert sample("binary").figure("roc")._repr_png_()[0].startswith(b"\x89PNG")
