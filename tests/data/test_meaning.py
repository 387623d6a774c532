"""What levels, outcomes and labelled codes mean, and which guesses are not made."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from clean_table import ROWS, assert_matches, assert_refused, clean_table, notes_of

import logit_report as lr

TABLE = clean_table()
GAPS = TABLE.index % 10 == 0


def cycled(values):
    return TABLE.assign(v=np.resize(np.array(values, object), ROWS))


def terms(fit):
    return fit.coefficients()["term"].tolist()[1:]


def outcome_notes(fit):
    return {note.key: note.fields for note in fit._model.dataset.outcome.notes}


@pytest.fixture
def saved(tmp_path):
    def save(table, **how):
        table.to_csv(tmp_path / "data.csv", **{"index": False} | how)
        return tmp_path / "data.csv"

    return save


@pytest.fixture
def spss(tmp_path):
    def save(table, **labels):
        pyreadstat.write_sav(table, tmp_path / "data.sav", variable_value_labels=labels)
        return tmp_path / "data.sav"

    return save


@pytest.mark.parametrize(
    "levels",
    [
        ["<5", "5-9", "10-14", "≥15"],
        ["0", "1", "2", "3+"],
        ["0", "1", "2", "3 or more"],
        ["Dose 2", "Dose 10"],
        ["Control", "Dose 2", "Dose 10"],
        ["-", "±", "1+", "2+"],
        ["-", "+1", "+2"],
        ["-", "+", "++", "+++"],
        ["negative", "trace", "1+"],
        ["None", "1-5", "6-10", "more than 10", "unknown"],
        ["Under 18", "18–64", "65 and over"],
        ["Less than $5,000", "$5,000-$9,999", "$10,000 or more"],
        ["<10k", "10-50k", "50k+"],
        ["(-inf, -1.5]", "(-1.5, 2.0]", "(2.0, 10.0]", "(10.0, inf]"],
        ["6 months", "1 year", "2 years"],
        ["0.25 mg", "0.5 mg", "10 mg"],
        ["20세 미만", "20-39세", "100세 이상"],
        ["T1a", "T1b", "T2", "T10"],
    ],
    ids=str,
)
def test_bands_and_grades_go_in_the_order_of_their_numbers(levels, saved):
    assert terms(lr.fit("y ~ v", saved(cycled(levels[::-1])))) == [f"v[T.{level}]" for level in levels[1:]]


def test_na_is_missing_unless_it_is_declared_a_level(saved):
    table = cycled(["CR", "PR", "NA", "SD", "PD"])
    assert_matches(lr.fit("y ~ v", saved(table)), "y ~ v", table[table.v != "NA"])
    assert_matches(lr.fit("y ~ v", saved(table), levels={"v": sorted(set(table.v))}), "y ~ v", table)
    assert_matches(lr.fit("y ~ v", table.astype({"v": "category"})), "y ~ v", table)


@pytest.mark.parametrize("codes", [["A/A", "A/a", "a/a"], ["A/A", "a/a"], ["AaBb", "aabb"]])
def test_genotypes_are_never_merged(codes):
    table = cycled(codes)
    assert_refused(["letter case", "C(v)", "levels="], "y ~ v", table)
    assert_matches(lr.fit("y ~ C(v)", table), "y ~ C(v)", table)
    fit = lr.fit("y ~ v", table.astype({"v": "category"}))
    assert_matches(fit, "y ~ v", table)
    assert notes_of(fit)["kept_apart"]["spellings"] == codes


def test_a_dose_of_none(saved):
    table = cycled(["None", "10", "20"])
    assert_refused(["'None'", "write 0", "missing={'v': ['None']}"], "y ~ v", saved(table))
    assert terms(lr.fit("y ~ C(v)", saved(table))) == ["C(v)[T.10]", "C(v)[T.20]"]
    given = table[table.v != "None"].astype({"v": int})
    assert_matches(lr.fit("y ~ v", saved(table), missing=["None"]), "y ~ v", given)
    assert_matches(
        lr.fit("y ~ z", saved(TABLE.assign(z=TABLE.z.mask(GAPS)), na_rep="None")), "y ~ z", TABLE[~GAPS]
    )


@pytest.mark.parametrize("separator", ",;")
def test_a_list_of_answers_is_no_decimal(separator, saved):
    table = cycled(["1", "1,2", "2", "2,3"])
    path = saved(table, sep=separator)
    assert_refused(["Line 3", "'1,2'", "decimal=", "C(v)"], "y ~ v", path)
    assert_matches(lr.fit("y ~ C(v)", path), "y ~ C(v)", table)
    assert_matches(lr.fit("y ~ v", path, decimal=","), "y ~ v", cycled([1, 1.2, 2, 2.3]).infer_objects())


def test_an_unused_column_does_not_settle_the_decimal_mark(saved):
    table = TABLE.assign(income=[f"{income:,}".replace(",", ".") for income in TABLE.income])
    path = saved(table, sep=";", decimal=",")
    assert_refused(["'income'", "decimal="], "y ~ income", path)
    assert_matches(lr.fit("y ~ income + x", path), "y ~ income + x", TABLE)


@pytest.mark.parametrize("count", [3, 13])
def test_digits_stored_as_text_are_categories_however_many(count):
    numbers = TABLE.assign(v=1 + TABLE.income % count)
    fit = lr.fit("y ~ v", numbers.astype({"v": str}))
    assert_matches(fit, "y ~ C(v)", numbers, names=False)
    assert "digits_as_categories" in notes_of(fit)
    assert_matches(lr.fit("y ~ log(v)", numbers.astype({"v": str})), "y ~ log(v)", numbers)


def test_labelling_values_makes_categories():
    labels = {"k[1]": "white", "k[2]": "black", "k[3]": "other"}
    assert_matches(lr.fit("y ~ k", TABLE, labels=labels), "y ~ k", TABLE.astype({"k": "category"}))
    assert_matches(lr.fit("y ~ k", TABLE, labels={"k": "Race"}), "y ~ k", TABLE)


@pytest.mark.parametrize(
    ("no", "yes"),
    [
        ("Control", "Case"),
        ("Healthy control", "Asthma"),
        ("controls", "cases"),
        ("Not infected", "Infected"),
        ("non-diabetic", "diabetic"),
        ("No event", "Event"),
        ("without CKD", "with CKD"),
        ("HER2-", "HER2+"),
        ("-", "+"),
        ("2. No", "1. Yes"),
        ("음성", "양성"),
        ("대조군", "사례군"),
        ("아니오", "네"),
        ("비감염", "감염"),
        ("재발 없음", "재발"),
    ],
)
def test_the_affirmative_is_the_event(no, yes, spss):
    words = TABLE.assign(v=np.where(TABLE.y, yes, no))
    labelled = spss(TABLE.assign(v=2 - TABLE.y), v={1: yes, 2: no})
    for data in (words, words.astype({"v": "category"}), labelled):
        fit = lr.fit("v ~ x", data)
        assert fit.outcomes == (no, yes)
        assert_matches(fit, "y ~ x", TABLE)
    assert lr.fit("v ~ x", words, event=no).outcomes == (yes, no)


def test_any_other_event_is_stated_with_the_way_to_swap():
    fit = lr.fit("h ~ x", TABLE)
    assert outcome_notes(fit) == {"event_chosen": {"variable": "h", "level": "old", "other": "'new'"}}
    table = TABLE.assign(v=2 - TABLE.y)
    assert outcome_notes(lr.fit("v ~ x", table))["event_chosen"]["other"] == "1"
    assert_matches(lr.fit("v ~ x", table, labels={"v[1]": "Yes", "v[2]": "No"}), "y ~ x", TABLE)
    for formula, options in [("y ~ x", {}), ("flag ~ x", {}), ("h ~ x", {"event": "new"})]:
        assert not outcome_notes(lr.fit(formula, TABLE, **options))


def test_an_order_given_by_a_type_decides_the_event():
    fit = lr.fit("v ~ x", TABLE.assign(v=pd.Categorical(np.where(TABLE.y, "yes", "no"), ["yes", "no"])))
    assert fit.outcomes == ("yes", "no")
    assert outcome_notes(fit)["event_chosen"]["other"] == "'yes'"


def test_ordinal_true_takes_the_order_of_numbers_bands_types_and_codes(spss):
    expected = lr.fit("k ~ x", TABLE, ordinal=[1, 2, 3]).coefficients()["estimate"]
    words = ["low", "mid", "high"]
    bands = TABLE.assign(k=np.take(["<5", "5-9", "10+"], TABLE.k - 1))
    typed = TABLE.assign(k=pd.Categorical.from_codes(TABLE.k - 1, words, ordered=True))
    for data in (
        TABLE,
        bands,
        bands.astype({"k": "category"}),
        typed,
        spss(TABLE, k=dict(enumerate(words, 1))),
    ):
        np.testing.assert_allclose(lr.fit("k ~ x", data, ordinal=True).coefficients()["estimate"], expected)
    for data in (TABLE, bands, typed):
        assert "looks_ordered" in outcome_notes(lr.fit("k ~ x", data))
    assert not outcome_notes(lr.fit("g ~ x", TABLE))
    for data in (TABLE, TABLE.astype({"g": "category"})):
        assert_refused(["ordinal=True", "'east'", "ordinal=["], "g ~ x", data, ordinal=True)


def test_a_subset_compares_labelled_codes_and_the_model_keeps_its_categories(spss):
    path = spss(TABLE.assign(y=2 - TABLE.y), k={1: "low", 2: "mid", 3: "high"}, y={1: "Yes", 2: "No"})
    expected = TABLE[TABLE.k >= 2]
    for options in ({}, {"event": "Yes"}):
        assert_matches(
            lr.fit("y ~ k", path, subset="k >= 2 and y != 9", **options), "y ~ C(k)", expected, names=False
        )
    assert terms(lr.fit("y ~ k", path, subset="k != 9")) == ["k[T.2]", "k[T.3]"]


def test_arithmetic_on_labelled_codes(spss):
    path = spss(TABLE, k={1: "low", 2: "mid", 3: "high"})
    for term in ("center(k)", "I(k)", "I(k > 2)", "I(k == 2)"):
        assert_matches(lr.fit(f"y ~ {term}", path), f"y ~ {term}", TABLE, names=False)
    assert_matches(lr.fit("y ~ k + I(k**2)", path), "y ~ k + I(k**2)", TABLE, names=False)
    assert_matches(lr.fit("y ~ I(k == 'mid')", path), "y ~ I(k == 2)", TABLE, names=False)
    fit = lr.fit("y ~ k + I(x * (k == 1))", path, reference={"k": "mid"})
    assert terms(fit)[:2] == ["k[T.1]", "k[T.3]"]
    assert fit._model.dataset.labels["k[3]"] == "high"
    fit = lr.fit("y ~ log(k)", path)
    pd.testing.assert_frame_equal(fit.predict(path), fit.predict(TABLE))
    pd.testing.assert_frame_equal(fit.predict(TABLE.astype({"k": "category"})), fit.predict(TABLE))


def test_missing_names_a_labelled_code_or_its_label(spss):
    path = spss(TABLE.assign(k=TABLE.k.mask(GAPS, 4)), k={1: "low", 2: "mid", 3: "high", 4: "Refused"})
    assert_refused(["4 = Refused", "missing={'k': [4]}"], "y ~ log(k)", path)
    for code in (4, "refused"):
        assert_matches(lr.fit("y ~ log(k)", path, missing={"k": [code]}), "y ~ log(k)", TABLE[~GAPS])
        assert terms(lr.fit("y ~ k", path, missing=[code])) == ["k[T.mid]", "k[T.high]"]


def test_rows_that_only_resemble_totals(saved):
    table = cycled(["partial", "partial", "partial", "total"])
    table["cost"] = np.where(table.v == "total", 20_000, 5_000) + table.index * 7 % 900
    assert lr.fit("y ~ v + cost", saved(table)).statistics()["nobs"] == ROWS
    doses = pd.DataFrame({"dose": range(10), "dead": [45, *range(1, 10)], "n": [90] + [10] * 9})
    assert lr.fit("dead ~ dose", doses, trials="n").statistics()["nobs"] == 180


def test_means_and_subtotals_that_are_proven(saved):
    table = TABLE[["h", "y", "x"]]
    means = table.set_index("h").mean().round(2).to_frame().T.assign(h="Mean")
    assert_refused(["Line 162", "'Mean'"], "y ~ x", saved(pd.concat([table, means])))
    subtotals = table.groupby("h").sum().assign(h="Total")
    assert_refused(["Line 162", "'Total'"], "y ~ x", saved(pd.concat([table, subtotals])))


def test_a_name_alone_makes_no_identifier():
    table = TABLE.assign(NO=TABLE.income)[:60]
    assert table.NO.is_unique
    assert_matches(lr.fit("y ~ NO", table), "y ~ NO", table)


@pytest.mark.parametrize("size", [2, 5, 11])
def test_a_dummy_for_each_matched_set_is_refused(size):
    table = TABLE.assign(y=(TABLE.index % size == 0) * 1, set=TABLE.index // size)
    assert_refused(["'set'", "matched='set'"], "y ~ x + C(set)", table)


def test_a_dummy_for_each_small_group_is_refused_but_not_a_sparse_factor():
    assert_refused(["matched='v'", "(1 | v)"], "y ~ x + C(v)", TABLE.assign(v=TABLE.index // 4))
    random = np.random.default_rng(0)
    table = {"y": random.integers(2, size=2000), "x": random.normal(size=2000), "v": np.arange(2000) // 20}
    assert len(terms(lr.fit("y ~ x + C(v)", table))) == 100


def test_a_subset_names_a_negative_labelled_code(spss):
    path = spss(TABLE.assign(k=TABLE.k - 2), k={-1: "worse", 0: "same", 1: "better"})
    assert_matches(lr.fit("y ~ x", path, subset="k != -1"), "y ~ x", TABLE[TABLE.k > 1])
