import dataclasses
import os
import re
import string
import subprocess
import sys
import tomllib

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from outputs import PLAIN_TABLES
from samples import BIRTHWT, DATA, KINDS, ROOT, prose, read, sample

import logit_report as lr

SECTIONS = [
    "summary",
    "odds_ratios",
    "data",
    "effects",
    "fit",
    "performance",
    "diagnostics",
    "methods",
    "appendix",
]


def catalogue(name):
    def entries(table, prefix=""):
        for key, value in table.items():
            yield from (
                entries(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
            )

    return dict(
        entry
        for file in ROOT.glob(f"templates/{name}/*.toml")
        for entry in entries(tomllib.loads(file.read_text("utf-8")))
    )


@pytest.mark.parametrize("lang", ["en", "ko"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_fit_gets_nine_clean_sections(kind, lang):
    report = sample(kind).report(lang=lang)
    keys = [section.key for section in report.document.sections if section.blocks]
    assert keys == ([*SECTIONS[:3], "design", *SECTIONS[3:]] if kind == "survey" else SECTIONS)
    assert not re.search(r"\b(nan|inf|None)\b|−0\.0+\b", prose(report))
    assert "[T." not in prose(sample(kind).report(lang=lang, sections=SECTIONS[:-1]))


@pytest.mark.parametrize("name", PLAIN_TABLES)
def test_every_table_is_available_singly(name):
    for kind in ("binary", "multinomial", "intercept_only", "toy"):
        assert sample(kind).table(name).to_html().count("</table>") == 1


def test_the_summary_answers_the_question():
    text = prose(sample("binary").report(sections=["summary"], title="Births"))
    assert text.startswith("Births")
    assert (
        "An increase of 10 lb in weight is associated with lower odds of low (OR 0.85; 95% CI 0.74–0.97"
        in text
    )
    assert "Race (black vs white) is associated with higher odds of low (OR 3.60" in text
    assert "no clear evidence of an association with age" in text
    assert "only 8.4 events per parameter" in text
    assert "The cross-check agrees" in text


def test_the_summary_warns_of_what_was_planted():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(800, 3)), columns=["bent", "a", "lever"])
    table["b"] = table["a"] + rng.normal(0, 0.05, 800)
    table["y"] = rng.logistic(size=800) < table["bent"] ** 2 + table["lever"] - 1
    table.loc[41, ["lever", "y"]] = 25, False
    text = prose(lr.fit("y ~ bent + a + b + lever", table).report(sections=["summary"]))
    for caution in ("widens the intervals of a and b", "straight line in bent", "Rows to check: 42"):
        assert caution in text


@pytest.mark.parametrize(
    ("kind", "says", "omits"),
    [
        (
            "binary",
            ["maximum likelihood", "Wald", "race = white", "statsmodels agreed"],
            ["Firth", "Hessian"],
        ),
        (
            "firth",
            ["Firth’s", "penalised profile"],
            ["maximum likelihood", "Wald"],
        ),
        (
            "survey",
            ["weighted by pw", "degrees of freedom", "unweighted"],
            ["by maximum likelihood", "Hessian", "survey", "sampling"],
        ),
        ("toy", ["separated"], ["Hessian", "Wald"]),
        ("interaction", ["spline of lwt", "B-spline of 3 degrees of freedom"], ["Firth"]),
        ("separated", ["separated", "finite end of a two-sided profile"], ["agreed"]),
        ("ordinal", ["proportional-odds", "Low < Medium < High", "1,681 observations"], ["multinomial"]),
    ],
)
def test_the_methods_paragraph_is_true_of_the_fit(kind, says, omits):
    text = prose(sample(kind).report(sections=["methods"]))
    assert [phrase for phrase in says + omits if phrase in text] == says


def test_a_section_that_does_not_apply_says_why():
    assert "need independent, unweighted observations" in prose(
        sample("survey").report(sections=["performance"])
    )
    assert "needs two or more terms" in prose(sample("trials").report(sections=["diagnostics"]))


def test_the_printed_call_repeats_the_fit(monkeypatch):
    fit, names = sample("binary"), {}
    monkeypatch.chdir(DATA)
    exec(fit.report().document.sections[-1].blocks[-1].text, names)
    assert str(names["fit"]) == str(fit)


def test_a_report_gives_away_no_identifier_and_no_folder(tmp_path):
    births = read("birthwt").assign(clinic=[f"secret-{k % 40}" for k in range(189)])
    births.index = [f"secret-person-{k}" for k in range(189)]
    (tmp_path / "secret").mkdir()
    births.to_csv(tmp_path / "secret/births.csv")
    for data in (births, tmp_path / "secret/births.csv"):
        report = lr.fit(
            "low ~ age + f(lwt)", data, cluster="clinic", functions={"f": lambda x: x / 2}
        ).report()
        assert not re.search(
            "secret|0x[0-9a-f]{6}", report.to_html() + report.save(tmp_path / "r.json").read_text("utf-8")
        )


def test_the_same_input_gives_the_same_bytes(tmp_path):
    with mpl.rc_context({"lines.linewidth": 9, "axes.grid": True}):
        here = lr.fit(BIRTHWT, DATA / "birthwt.csv").report().to_html()
    command = [sys.executable, "-m", "logit_report", DATA / "birthwt.csv", BIRTHWT, "-o", tmp_path / "r.html"]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "1"}, check=True, capture_output=True)
    assert (tmp_path / "r.html").read_bytes() == here.encode()


@pytest.mark.parametrize("outcomes", [2, 4])
def test_many_rows_make_no_large_page(tmp_path, outcomes):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200_000, 6)), columns=list("abcdef")).assign(
        g=rng.choice(list("pqr"), 200_000)
    )
    table["y"] = (table["a"] + rng.logistic(size=len(table))).round().clip(0, outcomes - 1)
    table.to_parquet(tmp_path / "large.parquet")
    fit = lr.fit("y ~ .", tmp_path / "large.parquet", memory="5MB")
    report, lesson = fit.report(), fit.textbook()
    assert max(len(page.to_html().encode()) for page in (report, lesson)) < 600_000
    assert "ranked in bins" in prose(report)
    assert re.search(r"a sample of [\d,]+ of the 200,000 rows", report.to_html())
    assert re.search(r"the descent below uses [\d,]+ of the 200,000 rows", prose(lesson))
    assert str(fit.table()) == str(lr.fit("y ~ .", table).table())


def test_figures_come_singly(tmp_path):
    fit = sample("interaction")
    for name in ("forest", "roc", "calibration", "influence", "history", "probability:age", "curve:lwt"):
        figure = fit.figure(name)
        assert isinstance(figure, mpl.figure.Figure)
        assert figure.axes[0].lines
    figure.savefig(tmp_path / "curve.pdf")
    plotted = sample("binary").figure("forest").axes[0].lines[0].get_xdata()
    ratios = sample("binary").odds_ratios()["odds_ratio"][1:]
    assert plotted[np.isfinite(plotted) & (plotted != 1)] == pytest.approx(ratios)
    with pytest.raises(lr.LogitReportError, match="probability:VARIABLE"):
        fit.figure("pie")


def test_a_fit_cannot_be_changed():
    with pytest.raises(dataclasses.FrozenInstanceError):
        sample("binary")._model = None


def test_users_override_partials_and_words(tmp_path):
    (tmp_path / "paragraph.html").write_text("<p class=mine>{{ block.text }}</p>")
    (tmp_path / "page.html").write_text(
        '{% extends "default/page.html" %}{% block footer %}Draft{% endblock %}'
    )
    (tmp_path / "ko.toml").write_text('[column]\nadjusted = "보정 승산비"', "utf-8")
    html = sample("hostile").report(sections=SECTIONS[:2], lang="ko", templates=tmp_path).to_html()
    assert all(part in html for part in ("<p class=mine>&lt;b&gt;", "Draft", "보정 승산비", "유의확률"))
    (tmp_path / "table.html").write_text("{% if %}")
    with pytest.raises(lr.LogitReportError, match=r"table\.html, line 1"):
        sample("binary").table(templates=tmp_path).to_html()


# Grammar makes these entries differ. Each has the fields of English alone, and then those of Korean alone.
OWN_GRAMMAR = {
    "name.level": ({"name"}, set()),
    "manuscript.trial.prevent": (set(), {"event"}),
    "manuscript.trial.cause": (set(), {"event"}),
    "paper.finding.yes_higher": ({"exposure"}, {"value.where", "reference.noun"}),
    "paper.finding.yes_lower": ({"exposure"}, {"value.where", "reference.noun"}),
    "paper.finding.versus_higher": ({"reference.where"}, {"reference.noun"}),
    "paper.finding.versus_lower": ({"reference.where"}, {"reference.noun"}),
    "paper.finding.group_higher": ({"reference.where"}, {"reference.noun"}),
    "paper.finding.group_lower": ({"reference.where"}, {"reference.noun"}),
    "paper.finding.stronger": ({"here.where", "there.where"}, {"here.noun", "there.noun"}),
    "propensity.population.att": ({"exposed"}, set()),
    "propensity.method.att": ({"population"}, set()),
    "propensity.result.risks": ({"other"}, {"unexposed"}),
    "propensity.result.prevalence": ({"other"}, {"unexposed"}),
    "propensity.result.higher": ({"other"}, {"unexposed"}),
    "propensity.result.lower": ({"other"}, {"unexposed"}),
    "propensity.result.groups": ({"other"}, {"unexposed"}),
    "propensity.sensitivity.method": ({"count"}, set()),
}


def test_the_korean_catalogue_is_complete_and_asks_for_no_other_fields():
    english, korean = catalogue("en"), catalogue("ko")
    assert english.keys() - korean.keys() == {"name.measures", "spelling.fixed", "spelling.common"}
    assert korean.keys() - english.keys() == {"list.pair"}
    differences = {}
    for key in english.keys() & korean.keys():
        theirs, ours = (
            {part[1] for part in string.Formatter().parse(t)} - {None} for t in (english[key], korean[key])
        )
        if ours != theirs:
            differences[key] = (theirs - ours, ours - theirs)
    assert differences == OWN_GRAMMAR


def test_no_korean_particle_is_fixed_after_a_users_word():
    """After a bracket, a particle agrees with the noun before it."""
    varying = re.compile(r"\}”?(은|는|이|가|을|를|과|와|로|으로)(?![가-힣])")
    fixed_endings = {"lesson.ratio_baseline", "lesson.ratio_entangled"}
    assert {key for key, text in catalogue("ko").items() if varying.search(text)} <= fixed_endings


@pytest.mark.parametrize(
    "terms", ["산모체중 + 흡연", "cut(산모체중, [110, 130]) * 흡연", "quantiles(산모체중, 4)"]
)
def test_a_korean_report_has_no_english_sentences(terms):
    fit = lr.fit(f"출생체중 ~ {terms}", ROOT / "examples/birthwt_ko.csv", event="저체중")
    pages = [fit.report(lang="ko", sections=SECTIONS[:-1])]
    if "(" not in terms:
        pages += [fit.report(lang="ko", sections=["appendix"]), fit.textbook(lang="ko")]
    people = "Wald Cook Brier Hosmer Lemeshow DeLong Harrell McFadden Cox Snell Nagelkerke Firth"
    programs = "statsmodels Logit logit report Python numpy scipy pandas formulaic"
    code = "birthwt quantiles firth method"
    for page in pages:
        text = re.sub(
            r"<(style|script|math|pre).*?</\1>|<[^>]*>|&\w+;|\w+=", " ", page.to_html(), flags=re.DOTALL
        )
        words = {
            word for word in re.findall("[A-Za-z]+", text) if len(word) > 3 or word in ("to", "vs", "and")
        }
        assert {word for word in words if not word.isupper()} <= set(f"{people} {programs} {code}".split())
    assert re.search("(?<!= )저체중의 (오즈|확률)", prose(pages[0]))


def test_an_outcome_that_stands_apart_is_named_and_leaves_no_forest(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(90, 3)), columns=list("abc")).assign(y=np.repeat(list("pqr"), 30))
    table.loc[table["y"] == "p", ["a", "b", "c"]] += 20
    fit = lr.fit("y ~ a + b + c", table)
    assert "set y = p wholly apart" in fit.notes[0]
    assert "An undetermined estimate" in prose(fit.report(tmp_path / "report.docx"))
    with pytest.raises(lr.LogitReportError, match="empty"):
        fit.figure("forest")


def test_the_first_paragraph_gives_the_base_rate_unless_the_cases_were_chosen():
    assert "The event occurred in 59 of them (31.2%)." in prose(sample("binary").report(sections=["summary"]))
    chosen = lr.fit("low ~ smoke", read("birthwt"), study="case-control")
    text = prose(chosen.report(sections=["summary"]))
    assert "59 cases and 130 controls" in text and "31.2" not in text
