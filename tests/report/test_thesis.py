"""The chapter that a comparison of models gives."""

import re
from functools import cache

import docx
import numpy as np
import pytest
import statsmodels.formula.api as smf
from samples import numbers, prose, read, row, rows_of
from scipy import stats

import logit_report as lr

BLOCKS = ["low ~ age + race", "low ~ age + race + lwt + smoke", "low ~ age + race + lwt + smoke + ht + ui"]
LABELS = {"low": "Low birth weight", "lwt": "Weight (lb)", "smoke": "Smoking", "ht": "Hypertension"}


@cache
def models():
    return lr.fit_models(BLOCKS, read("birthwt"), labels=LABELS, study="cohort")


def results_of(chapter):
    return re.search(r"Results -+ (.*) Tables -+", prose(chapter))[1]


def test_the_results_quote_each_blocks_test_and_r2():
    text, peers = (
        results_of(models().manuscript()),
        [smf.logit(f, read("birthwt")).fit(disp=0) for f in BLOCKS],
    )
    gains = 2 * np.diff([peers[0].llnull, *(peer.llf for peer in peers)])
    dfs = np.diff([0, *(peer.df_model for peer in peers)])
    quoted = re.findall(r"(significant|the fit) \(χ² = ([\d.]+), df = (\d+), P [=<] ([\d.]+)\)", text)
    expected = np.column_stack([gains.round(2), dfs, np.maximum(stats.chi2.sf(gains, dfs), 1e-3).round(3)])
    assert np.array([found[1:] for found in quoted], float) == pytest.approx(expected)
    r2 = [(1 - np.exp(-peer.llr / 189)) / (1 - np.exp(2 * peer.llnull / 189)) for peer in peers]
    assert re.findall(r"Nagelkerke’s R² was (0\.\d+)", text) == [f"{value:.3f}" for value in r2]
    assert "Model 1, with age and race, was not significant" in text
    assert "Adding weight and smoking (model 2) improved the fit" in text
    assert "In this model, low birth weight was associated with race, weight and smoking." in text
    (calibration,) = re.findall(r"no evidence of a lack of fit \(χ²(.*?)\)", text)
    test = models().fits[-1].performance().filter(like="hosmer_lemeshow")
    assert numbers(calibration) == pytest.approx(list(test), abs=0.005)


@pytest.mark.parametrize("style", ["default", "jama", "economics", "textbook"])
def test_every_style_has_nagelkerkes_r2_and_the_hosmer_lemeshow_test(style):
    table = models().table(style=style)
    assert row(table, "Nagelkerke R²") == [f"{f.statistics()['nagelkerke_r2']:.3f}" for f in models().fits]
    statistic = models().fits[0].performance()["hosmer_lemeshow"]
    assert row(table, "Hosmer–Lemeshow χ² (df)")[0].startswith(f"{statistic:.2f}")


@pytest.mark.parametrize("lang", ["en", "ko"])
@pytest.mark.parametrize("style", ["default", "textbook"])
def test_three_blocks_are_one_table_that_stays_on_one_page(tmp_path, style, lang):
    file = docx.Document(models().manuscript(style=style, lang=lang).save(tmp_path / "chapter.docx"))
    (table,) = [table for table in file.tables if "Nagelkerke" in table._tbl.xml]
    assert len(table.columns) == {"default": 7, "textbook": 19}[style]
    assert all(line.cells[0].paragraphs[0].paragraph_format.keep_with_next for line in table.rows)
    for_journal = re.split("For the author|저자 확인", " ".join(one.text for one in file.paragraphs))[0]
    assert not re.search(r"~|lwt|\w=", for_journal)


def test_the_characteristics_have_their_statistics_and_honour_digits():
    data = read("birthwt")
    test = stats.ttest_ind(*(data["age"][data["low"] == code] for code in (0, 1)), equal_var=False)
    assert row(models().manuscript(), "Age, mean (SD)")[-2:] == [
        f"{test.statistic:.2f}",
        f"{test.pvalue:.3f}",
    ]
    assert row(models().manuscript(digits=2), "Age, mean (SD)")[0].startswith(f"{data['age'].mean():.2f} (")


def test_a_scale_score_without_a_label_is_put_into_words():
    chapter = lr.fit_models(["low ~ age", "low ~ age + mean(ht, ui)"], read("birthwt")).manuscript()
    assert "Model 2 added mean of ht and ui." in prose(chapter)


def test_models_of_different_outcomes_are_headed_by_their_outcomes():
    fits = [lr.fit(f"{outcome} ~ age + lwt", read("birthwt"), labels=LABELS) for outcome in ("low", "ht")]
    both = lr.compare(*fits)
    assert rows_of(both.table())[0] == ["Low birth weight", "Hypertension"]
    assert "The model of hypertension, with age and weight, was" in results_of(both.manuscript())
    assert row(both.table(), "Events") == ["59", "12"]
    assert re.search(r"low birth weight in 59 .* hypertension in 12 ", results_of(both.manuscript()))
    assert list(both.statistics()["model"]) == ["Model 1", "Model 2"]
    assert rows_of(lr.compare(*fits, names=["A", "B"]).table())[0] == ["A", "B"]
