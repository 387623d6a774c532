"""How it is drawn: a forest figure, a spline's extras, stacked bars and a flow diagram."""

import io
import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image
from samples import sample
from scipy import ndimage

from logit_report.report.document.chart import Axis, Chart, FlowBox, Histogram, Series
from logit_report.report.document.nomogram import Nomogram, Ruler
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.tables.forest import forest_chart, in_parts, scale_for
from logit_report.report.writers import drawing, picture, typeface
from logit_report.report.writers.sheets import sheet_of
from logit_report.report.writers.svg import svg

PARTS = ["OR", "Lower", "Upper"]


def subgroup(label, counts, text, *values):
    return Row(label, [Cell(counts), Cell("crude"), Cell(text), Cell(values=values)], 1)


SUBGROUPS = Table(
    "Subgroups",
    "Subgroup",
    [
        Column("Events/N"),
        Column("Crude", PARTS),
        Column("OR (CI)", PARTS),
        Column("OR (CI)", PARTS, scale=scale_for([0.5, 4])),
        Column("P for interaction"),
    ],
    [
        Row("Site", [*[Cell()] * 4, Cell("0.31")], role="heading"),
        subgroup("North", "5/50", "reference", 1.0),
        subgroup("South", "9/60", "2 (1.5–3)", 2, 1.5, 3),
        subgroup("East", "1/70", "0.8 (0.1–2)", 0.8, 0.1, 2),
        subgroup("West", "8/8", "∞ (3–∞)†", math.inf, 3, math.inf),
    ],
    ["Adjusted for age.", "†Profile limit."],
)


def boxes(figure, artists):
    renderer = FigureCanvasAgg(figure).get_renderer()
    return [artist.get_window_extent(renderer) for artist in artists]


def assert_legible(figure, texts):
    extents = boxes(figure, texts)
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in extents)
    assert not any(one.overlaps(other) for one, other in itertools.combinations(extents, 2))


@pytest.fixture(params=[typeface._JOURNAL_FONTS, ()], ids=["installed fonts", "no Arial"])
def any_font(request, monkeypatch):
    monkeypatch.setattr(typeface, "_JOURNAL_FONTS", request.param)


@pytest.mark.usefixtures("any_font")
def test_a_bold_heading_ends_within_the_table_s_rules():
    figure = drawing.figure(forest_chart(SUBGROUPS, ""))
    figure.set_dpi(300)
    assert max(box.x1 for box in boxes(figure, figure.texts)) <= boxes(figure, figure.artists)[0].x1


def test_a_forest_figure_sets_each_mark_beside_its_own_text():
    figure = drawing.figure(forest_chart(SUBGROUPS, ""))
    (axes,) = figure.axes
    placed = list(zip(figure.texts, boxes(figure, figure.texts), strict=True))

    def beside(y):
        height = axes.transData.transform((1, y))[1]
        return [text.get_text().strip() for text, box in placed if box.y0 < height < box.y1]

    marked = [line for line in axes.lines if line.get_marker()]
    marks = {line.get_marker(): [(x, *beside(y)) for x, y in line.get_xydata()] for line in marked}
    assert marks == {
        "s": [(2, "South", "9/60", "2 (1.5–3)"), (0.8, "East", "1/70", "0.8 (0.1–2)")],
        "o": [(1, "North", "5/50", "reference")],
        "<": [(0.5, "East", "1/70", "0.8 (0.1–2)")],
        ">": [(4, "West", "8/8", "∞ (3–∞)†")],
    }
    strokes = axes.lines[1].get_xydata().reshape(-1, 3, 2)
    bars = {beside(ends[0, 1])[0]: list(ends[:2, 0]) for ends in strokes if not np.isnan(ends[0, 0])}
    assert bars == {"South": [1.5, 3], "East": [0.5, 2], "West": [3, 4]}
    assert (axes.get_xscale(), axes.get_xlim()) == ("log", (0.5, 4))
    after = [text.get_text() for text, box in placed if box.x0 > axes.bbox.x1]
    assert sorted(after) == ["0.31", "P for", "interaction"]
    assert [text.get_text() for text, box in placed if box.y1 < axes.bbox.y0] == ["†Profile limit."]


@pytest.mark.parametrize(
    ("kind", "columns"),
    [("binary", None), ("long_labels", None), ("separated", None), ("multinomial", ["adjusted", "forest"])],
)
def test_a_forest_figure_shows_its_table_s_ratios_and_no_text_collides(kind, columns):
    table = next(sample(kind).table(columns=columns).document.tables)
    figure = drawing.figure(forest_chart(table, ""))
    assert_legible(figure, figure.texts)
    plotted = next(column.title for column in table.columns if column.scale)
    places = [k for k, column in enumerate(table.columns) if column.title == plotted and not column.scale]
    expected = [text for k in places for row in table.rows if "–" in (text := table.cells(row)[k].text)]
    assert [text.get_text().strip() for text in figure.texts if "–" in text.get_text()] == expected


def test_a_long_forest_figure_divides_with_each_mark_still_on_its_row():
    chart = forest_chart(replace(SUBGROUPS, rows=[*SUBGROUPS.rows[1:4], *SUBGROUPS.rows]), "")
    first, second = in_parts(chart, 4)
    assert (len(first.categories), second.categories[0], second.headings) == (3, "Site", [0])
    assert second.columns[0].texts == chart.columns[0].texts[3:]
    np.testing.assert_array_equal(second.series[0].x, [math.nan, 1, 2, 0.8, math.inf])
    np.testing.assert_array_equal(second.series[0].low, [math.nan, math.nan, 1.5, 0.1, 3])


def test_a_figure_saves_at_300_dpi_or_as_vector(tmp_path):
    figure = sample("binary").figure("forest")
    figure.savefig(tmp_path / "forest.png")
    figure.savefig(tmp_path / "forest.pdf")
    assert Image.open(tmp_path / "forest.png").info["dpi"] == pytest.approx((300, 300), abs=0.1)
    pdf = (tmp_path / "forest.pdf").read_bytes()
    assert b"/Subtype /Image" not in pdf
    assert b"/Type3" not in pdf


def spline(slope):
    grid = np.linspace(10, 40, 30)
    ratios = np.exp(slope * (grid - 25))
    series = [
        Series("line", grid, ratios, ratios / 1.2, ratios * 1.2),
        Series("knots", [12, 25, 37], label="Knots"),
        Series("reference", [25], [1], label="Reference"),
    ]
    return Chart("spline", "", Axis("BMI"), Axis("OR", log=True), series, wide=True)


def test_a_curve_has_its_knots_reference_and_histogram():
    figure = drawing.figure(replace(spline(0.1), histogram=Histogram([10, 20, 30, 90], [5, 80, 15], "N")))
    plot, below = figure.axes
    marks = {line.get_marker(): line for line in plot.lines}
    assert list(marks["^"].get_xdata()) == [12, 25, 37]
    assert marks["D"].get_xydata().tolist() == [[25, 1]]
    assert [text.get_text() for text in figure.texts] == ["Knots", "Reference"]
    outline = [[10, 0], [10, 5], [20, 5], [20, 80], [30, 80], [30, 15], [90, 15], [90, 0], [10, 0]]
    assert below.patches[0].get_xy().tolist() == outline
    assert below.get_xlim() == plot.get_xlim() == pytest.approx((10, 40), abs=2)
    assert (below.get_xlabel(), below.get_ylabel(), below.get_yscale()) == ("BMI", "N", "linear")
    assert below.bbox.y1 < plot.bbox.y0


@pytest.mark.parametrize(
    ("limits", "labels"),
    [((0.15, 6), "0.2 0.5 1 2 5"), ((0.05, 20), "0.1 1 10"), ((0.7, 1.5), "0.8 1 1.2 1.4")],
)
def test_a_logarithmic_axis_has_ticks_on_both_sides_of_one(limits, labels):
    (axes,) = drawing.figure(replace(spline(0.1), y=Axis("OR", limits, log=True))).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == labels.split()


@pytest.mark.usefixtures("any_font")
@pytest.mark.parametrize("kind", ["forest", "spline"])
def test_word_s_picture_has_its_ink_where_matplotlib_s_figure_has(kind):
    curve = replace(spline(0.1), x=Axis("BMI", (15, 35)), histogram=Histogram([10, 20, 90], [5, 80], "N"))
    chart, saved = forest_chart(SUBGROUPS, "") if kind == "forest" else curve, io.BytesIO()
    drawing.figure(chart).savefig(saved, format="raw")
    ours = np.asarray(Image.open(picture.png(sheet_of(chart))))
    theirs = np.frombuffer(saved.getvalue(), np.uint8).reshape(-1, ours.shape[1], 4)[..., :3]
    # Each pixel is as dark, in each colour, as one within 3 points of it in the other picture.
    for one, other in itertools.permutations([ours[: len(theirs)], theirs[: len(ours)]]):
        assert (ndimage.minimum_filter(other, (25, 25, 1)) <= one.astype(int) + 24).all()


@pytest.mark.parametrize(("slope", "side"), [(0.1, "left"), (-0.1, "right")])
def test_remarks_take_an_empty_corner(slope, side):
    figure = drawing.figure(replace(spline(slope), remarks=["P < 0.001", "P = 0.3"]))
    (box,), plot = boxes(figure, figure.texts[-1:]), figure.axes[0].bbox
    assert [text.get_text() for text in figure.texts[-2:]] == ["P < 0.001", "P = 0.3"]
    assert box.y0 > plot.intervaly.mean() and (box.x1 < plot.intervalx.mean()) == (side == "left")


def test_bars_are_stacked_in_order_with_every_percentage():
    shares = [[0.4, 10], [0.6, 0], [99, 90]]
    series = [Series("bars", x, [0, 1], label=str(level)) for level, x in enumerate(shares)]
    figure = drawing.figure(Chart("arms", "", Axis("%"), Axis(), series, ["Placebo", "Drug"], wide=True))
    (axes,) = figure.axes
    corners = [bar.get_xy() for bar in axes.patches]
    drawn = [(xy[:4, 1].mean(), xy[0, 0], np.ptp(xy[:, 0])) for xy in corners]
    expected = [(0, 0, 0.4), (1, 0, 10), (0, 0.4, 0.6), (1, 10, 0), (0, 1, 99), (1, 10, 90)]
    assert np.array(drawn) == pytest.approx(np.array(expected))
    to_data, shown = axes.transData.inverted(), figure.texts[-5:]
    rows = [round(to_data.transform(box.min)[1]) for box in boxes(figure, shown)]
    assert rows == [0, 1, 0, 0, 1]
    assert [text.get_text() for text in shown] == ["0.4", "10.0", "0.6", "99.0", "90.0"]
    assert_legible(figure, figure.texts)


@pytest.mark.parametrize("width", [7, 3.7])
def test_a_nomogram_cuts_no_label(width):
    title, level = "Time from the onset of symptoms to arrival in hospital (hours)", "Transfer from elsewhere"
    rulers = [Ruler(title, 0, 1, [(0, level), (0.05, "Home"), (1, level.upper())], has_levels=True)] * 2
    figure = drawing.figure(Nomogram("nomogram", "", Axis(), Axis(), [], wide=True, rulers=rulers), width)
    assert_legible(figure, figure.texts)
    assert " ".join(text.get_text() for text in figure.texts).count(f"{title} {level} Home") == 2


def test_on_a_phone_a_forest_figure_keeps_its_labels_ratios_and_tests():
    figure = drawing.figure(forest_chart(SUBGROUPS, ""), 3.7)
    assert figure.get_figwidth() == pytest.approx(3.7)
    assert_legible(figure, figure.texts)
    assert {"South", "2 (1.5–3)", "P = 0.31"} <= {text.get_text().strip() for text in figure.texts}


def test_a_flow_diagram_boxes_each_text_with_exclusions_between_the_stages():
    stages = [
        FlowBox("200 read", ["11 incomplete", "long " * 30]),
        FlowBox("189 eligible"),
        FlowBox("189 used\n59 events"),
    ]
    chart = Chart.flow("flow", "Flow.", stages)
    figure = drawing.figure(chart)
    assert_legible(figure, figure.texts)
    frames = boxes(figure, [line for line in figure.artists if len(line.get_xdata()) == 5])
    texts = list(zip(figure.texts, boxes(figure, figure.texts), strict=True))
    inside = [
        " ".join(
            text.get_text() for text, box in texts if frame.contains(*box.min) and frame.contains(*box.max)
        )
        for frame in frames
    ]
    assert inside == ["200 read", "11 incomplete" + " long" * 30, "189 eligible", "189 used 59 events"]
    assert all(upper.y0 > lower.y1 for upper, lower in itertools.pairwise(frames))
    assert frames[1].x0 > frames[0].intervalx.mean()
    assert 'aria-label="Flow. 200 read. 11 incomplete.' in svg(chart)
