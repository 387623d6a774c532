"""Numbers read back out of each format, and users' text kept as text."""

import csv
import io
import json
import pickle
import shutil
import subprocess
import unicodedata
from dataclasses import replace

import docx
import openpyxl
import pandas as pd
import pytest
from samples import HOSTILE, KINDS, html_tables, numbers, read, sample

import logit_report as lr
from logit_report.report.document.elements import Document, Paragraph, Section
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.output import Output
from logit_report.report.wording.catalogue import Words
from logit_report.report.writers.escaping import beyond_pdflatex
from logit_report.report.writers.formats import WRITERS, Format


def from_html(path):
    return html_tables(path.read_text("utf-8"))[0]


def from_lines(separator):
    def cells(path):
        text = path.read_text("utf-8").replace("--", "–").replace("&emsp;", "").replace(r"\quad", "")
        return [
            [cell.strip() for cell in line.split(separator) if cell.strip()] for line in text.splitlines()
        ]

    return cells


def from_word(path):
    return [[cell.text for cell in row.cells] for row in docx.Document(path).tables[0].rows]


def from_excel(path):
    return [list(row) for row in openpyxl.load_workbook(path).worksheets[0].values]


def from_csv(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


ROUNDED = {
    ".html": from_html,
    ".txt": from_lines("  "),
    ".md": from_lines("|"),
    ".tex": from_lines("&"),
    ".docx": from_word,
}


def expected(fit, term):
    ratios = fit.odds_ratios()
    return ratios[ratios["term"] == term][["odds_ratio", "conf_low", "conf_high"]].to_numpy().ravel()


@pytest.mark.parametrize(
    ("kind", "label", "term"),
    [("binary", "black", "race[T.black]"), ("multinomial", "Medium", "Infl[T.Medium]")],
)
@pytest.mark.parametrize("suffix", [*ROUNDED, ".xlsx", ".csv"])
def test_numbers_read_back(tmp_path, kind, label, term, suffix):
    fit = sample(kind)
    path = fit.table(columns=["adjusted"]).save(tmp_path / f"table{suffix}")
    grid = {**ROUNDED, ".xlsx": from_excel, ".csv": from_csv}[suffix](path)
    cells = next(cells[1:] for cells in grid if cells[:1] in ([label], [label.capitalize()]))
    if suffix in ROUNDED:
        assert numbers(" ".join(cells)) == pytest.approx(expected(fit, term), abs=0.005)
    else:
        assert (list(map(float, cells)) if suffix == ".csv" else cells) == pytest.approx(
            expected(fit, term), rel=1e-12
        )


def test_a_report_saves_coefficients_and_json_at_full_precision(tmp_path):
    fit = sample("separated")
    report = fit.report()
    saved = pd.read_csv(report.save(tmp_path / "fit.csv"), engine="pyarrow")
    pd.testing.assert_frame_equal(saved, fit.coefficients(), check_exact=True, check_dtype=False)
    record = json.loads(report.save(tmp_path / "fit.json").read_text("utf-8"), parse_constant=pytest.fail)
    assert [c["estimate"] for c in record["coefficients"]][1:3] == ["inf", fit.coefficients()["estimate"][2]]
    assert record["coefficients"][1]["std_error"] is None
    assert record["statistics"]["loglik"] == fit.statistics()["loglik"]
    assert record["crosscheck"]["status"] == "unavailable"
    assert "Firth" in record["notes"][0]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_spreadsheet_keeps_table_one_s_dates(tmp_path, suffix):
    days = pd.date_range("2020-01-01", periods=21)
    table = lr.fit("y ~ day", {"y": [0, 1, 1] * 7, "day": days}).table("characteristics")
    grid = {".csv": from_csv, ".xlsx": from_excel}[suffix](table.save(tmp_path / f"t{suffix}"))
    assert [row[1] for row in grid if "mean (SD)" in str(row[0])] == ["2020-01-11 (6.2)"]


def test_a_control_character_in_a_formula_does_not_stop_a_comparison_in_word(tmp_path):
    fit = lr.fit("y ~ Q('x\x01')", {"y": [0, 1, 0, 1], "x\x01": [1, 2, 3, 4]})
    assert docx.Document(lr.compare(fit, fit).report().save(tmp_path / "r.docx")).tables


def test_json_tests_a_curve_as_the_table_does(tmp_path):
    rows = read("birthwt").assign(site=lambda table: table.index % 12)
    table = lr.fit("low ~ rcs(lwt, 4)", rows, cluster="site").table(columns=["adjusted", "p"])
    (tests,) = json.loads(table.save(tmp_path / "fit.json").read_bytes())["curve_tests"][:1]
    assert tests["p_value"] == pytest.approx(next(table.document.tables).rows[0].cells[1].values[0])


def test_json_takes_any_outcome_values(tmp_path):
    fit = lr.fit("y ~ 1", {"y": ["n", "n", "observed"]})
    counts = json.loads(fit.table().save(tmp_path / "fit.json").read_bytes())["classification"]
    assert (counts["index"], counts["data"]) == (["n", "observed"], [[2, 0], [1, 0]])


def test_an_unavailable_cross_check_has_no_numbers_to_save(tmp_path):
    with pytest.raises(lr.LogitReportError, match="in that format"):
        sample("toy").crosscheck().save(tmp_path / "check.csv")


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_fit_saves_in_every_light_format(tmp_path, kind):
    fit = sample(kind)
    report = fit.report()
    auc = fit.performance()["concordance"] if kind == "ordinal" else fit.performance(fit.outcomes[1])["auc"]
    for text in (report.to_text(), report.to_markdown(), report.to_latex()):
        assert f"{auc:.3f}" in text
    book = openpyxl.load_workbook(report.save(tmp_path / "report.xlsx"))
    assert pytest.approx(auc) in [value for sheet in book for row in sheet.values for value in row]
    assert json.loads(report.save(tmp_path / "report.json").read_bytes())["formula"] == sample(kind).formula


def test_text_stays_aligned_with_hangul():
    fit = lr.fit(
        "low ~ age + race",
        read("birthwt"),
        labels={"race": "인종", "race[white]": "백인", "age": "산모 나이"},
    )
    lines = [line for line in str(fit.table(lang="ko", columns=["adjusted"])).splitlines() if "–" in line]
    starts = {sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line.split(".")[0]) for line in lines}
    assert (len(lines), len(starts)) == (3, 1)


def test_decimal_points_line_up():
    lines = str(sample("seven_outcomes").table("coefficients")).splitlines()
    assert len({line.index(".") for line in lines if line.startswith(("Intercept", "age", "selfLR"))}) == 1


def test_spreadsheets_get_no_formulas(tmp_path):
    report = sample("hostile").report()
    cells = [
        cell
        for sheet in openpyxl.load_workbook(report.save(tmp_path / "r.xlsx"))
        for row in sheet
        for cell in row
    ]
    assert HOSTILE[1] in [cell.value for cell in cells]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    for output in (report, sample("hostile").table(), lr.fit("y ~ 1", {"y": HOSTILE * 9}).report()):
        cells = [cell for row in from_csv(output.save(tmp_path / "r.csv")) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]
    assert f"'{HOSTILE[1]}" in cells


def test_markdown_and_latex_escape_users_text():
    table = sample("hostile").table()
    assert r"\<img src=x" in table.to_markdown()
    assert (
        len(
            {
                line.replace(r"\|", "").count("|")
                for line in table.to_markdown().splitlines()
                if line[:1] == "|"
            }
        )
        == 1
    )
    assert r"\textbackslash{}input\{x\} 50\% \$a\_b\$ \& \#1" in table.to_latex()


def compiled(source, folder, engine="pdflatex"):
    """The text of the PDF."""
    if not (shutil.which(engine) and shutil.which("pdftotext")):
        pytest.skip(f"{engine} or pdftotext is not installed")
    if r"\documentclass" not in source:
        preamble = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
        source = preamble + source + r"\end{document}"
    (folder / "page.tex").write_text(source, "utf-8")
    run = subprocess.run(
        [engine, "-halt-on-error", "page.tex"], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert run.returncode == 0, run.stdout[-1500:]
    return subprocess.check_output(["pdftotext", "page.pdf", "-"], cwd=folder).decode()


def test_latex_compiles(tmp_path):
    tables = "".join(
        sample(kind).table(style=style).to_latex() for kind in KINDS for style in ("default", "economics")
    )
    assert "Characteristic" in compiled(tables.replace(r"\end{table}", r"\end{table}\clearpage"), tmp_path)
    assert "Table A1" in compiled(sample("hostile").report().to_latex(), tmp_path)
    lesson = sample("multinomial").textbook()
    lesson = replace(lesson, document=replace(lesson.document, numbered=False))
    assert "Table 1" not in compiled(lesson.to_latex(), tmp_path)


def test_pdflatex_sets_all_that_asks_for_no_other_engine(tmp_path):
    characters = [chr(code) for code in (*range(0xA0, 0x400), *range(0x2000, 0x2500), *range(0x3380, 0x33E0))]
    plain = [character for character in characters if not beyond_pdflatex(character)]
    assert {*"Ⅰ㎡≧ąéß①"} <= {*plain}
    notes = [" ".join(plain[start : start + 50]) for start in range(0, len(plain), 50)]
    table = Table("Stage Ⅱ, kg/㎡ ≧ 25 🎉", "", [], [Row("ą")])
    document = Document("", "", [Section("", "", [table, *map(Paragraph, notes)])])
    text = compiled(Output(document, Words()).to_latex(), tmp_path)
    assert "Stage II, kg/m2 ≥ 25 [party popper]" in text


def test_latex_names_the_engine_that_other_scripts_need(tmp_path):
    fit = sample("toy")
    assert "XeLaTeX" in fit.table(title="糖尿病").to_latex().splitlines()[0]
    assert "XeLaTeX" not in fit.table(title="당뇨병").to_latex()
    source = fit.report(title="Диабет", sections=["odds_ratios"]).to_latex()
    assert source.startswith("% !TeX program = xelatex")
    if shutil.which("fc-list") and b"Noto Serif CJK KR" in subprocess.check_output(["fc-list"]):
        assert "Диабет" in compiled(source, tmp_path, "xelatex")


@pytest.mark.parametrize("suffix", WRITERS)
def test_an_emoji_in_a_title_is_written(tmp_path, suffix):
    output = sample("toy").table(title="👩‍⚕️" + "🎉" * 300)
    path = output.save(tmp_path / f"table{suffix}")
    if suffix == ".xlsx":
        sheet = openpyxl.load_workbook(path).worksheets[0]
        assert "🎉" in sheet["A1"].value
        assert len(sheet.title.encode("utf-16-le")) <= 2 * 31
    elif suffix == ".docx":
        assert "🎉" in docx.Document(path).paragraphs[0].text
    else:
        assert {".csv": "OR", ".tex": "party popper"}.get(suffix, "🎉") in path.read_text("utf-8")


@pytest.mark.parametrize("encoding", ["cp949", "cp1252", "ascii"])
def test_a_table_prints_in_any_encoding(monkeypatch, encoding):
    stdout = io.TextIOWrapper(io.BytesIO(), encoding)
    monkeypatch.setattr("sys.stdout", stdout)
    table = Table("χ² ≥ 3×10⁻¹⁴", "", [Column("B")], [Row("x", [Cell("−0.5 (−∞ to 1)")])])
    print(Output(Document.of(table), Words()), sample("separated").table(), sample("binary"), flush=True)
    printed = stdout.buffer.getvalue().decode(encoding)
    assert "?" not in printed
    assert "-0.5 (-" in printed
    assert "10^-14" in printed
    assert "−" in Output(Document.of(table), Words()).to_text()


def test_a_saved_report_shows_a_link_in_a_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = sample("toy").report(sections=["summary"])
    saved = report.saved(tmp_path / "a <b> #1.html")
    assert (tmp_path / "a <b> #1.html").read_text("utf-8") == saved.to_html()
    assert 'href="a%20%3Cb%3E%20%231.html"' in saved._repr_html_()
    assert "Summary" not in saved._repr_html_() + repr(saved)
    assert "Summary" in str(saved)
    assert "Summary" in report.saved(None)._repr_html_()


def test_an_output_pickles_without_its_fit(tmp_path):
    fit = sample("binary")
    for output in (fit.table(), fit.report(), fit.crosscheck(), lr.compare(fit, fit).table()):
        stored = pickle.dumps(output)
        assert b"logit_report.estimation" not in stored
        assert pickle.loads(stored).to_text() == output.to_text()
    paths = [o.save(tmp_path / f"{id(o)}.json") for o in (output, pickle.loads(stored))]
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_a_format_is_registered_by_one_line(tmp_path, monkeypatch):
    monkeypatch.setitem(WRITERS, ".text", Format("text.write"))
    table = sample("toy").table()
    assert table.save(tmp_path / "table.text").read_text("utf-8") == table.to_text()


def test_the_data_is_never_overwritten(tmp_path):
    data = tmp_path / "births.csv"
    read("birthwt").to_csv(data, index=False)
    before, report = data.read_bytes(), lr.fit("low ~ age", data).report()
    (tmp_path / "soft.csv").symlink_to(data)
    (tmp_path / "hard.csv").hardlink_to(data)
    for name in ("births.csv", "soft.csv", "hard.csv"):
        with pytest.raises(lr.LogitReportError, match="overwrite"):
            report.save(tmp_path / name)
    assert data.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "mentions"),
    [
        ("no/t.html", "folder does not exist"),
        ("t.pdf", ".docx"),
        (".", "is a folder"),
        ("n" * 300 + ".txt", "too long"),
    ],
)
def test_an_unwritable_output_is_refused(tmp_path, name, mentions):
    with pytest.raises(lr.LogitReportError, match=mentions):
        sample("binary").table().save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    old = tmp_path / "table.txt"
    old.write_text("old")
    monkeypatch.setattr(type(old), "write_bytes", fill_the_disk)
    with pytest.raises(lr.LogitReportError, match="No space"):
        sample("binary").table().save(old)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
