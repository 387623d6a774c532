"""The printed equation and the nomogram, read as a reader would, give what `predict` gives."""

import re

import numpy as np
import pandas as pd
import pytest
from samples import prose, sample
from scipy.special import expit, logit, softmax
from travelling import PREDICTING, model, new_rows, people, reloaded

import logit_report as lr


def worked_out(term, row):
    """With Python's own arithmetic."""
    if term.startswith("Intercept"):
        return 1
    names = vars(np) | row | {"seen_on": (row["seen on"] - pd.Timestamp("1970-01-01")).days}
    names |= {"mean": lambda *items: np.mean(items), "sum": lambda *items: np.sum(items)}
    text = term.replace("^", "**").replace("×", "*").replace("`seen on`", "seen_on")
    return eval(text, {name: float(v) if type(v) is int else v for name, v in names.items()})


def by_hand(fit, rows):
    """Each outcome's probability, in the order of `fit.outcomes`."""
    lines = next(fit.table("equation").document.tables).rows
    terms = np.array([[worked_out(line.label, row) for line in lines] for row in rows.to_dict("records")])
    coefficients = np.array([[float(cell.text.replace("−", "-")) for cell in line.cells] for line in lines])
    if fit.family != "ordinal":
        return softmax(np.column_stack([np.zeros(len(rows)), terms @ coefficients]), axis=1)
    is_cut = np.array([line.label.startswith("Intercept") for line in lines])
    above = expit(terms[:, ~is_cut] @ coefficients[~is_cut] + coefficients[is_cut].T)
    return -np.diff(above, prepend=1, append=0)


@pytest.mark.parametrize(
    "kind", [kind for kind in PREDICTING if not re.search("empty|threshold|random|few_groups", kind)]
)
def test_the_equation_as_printed_gives_the_predictions(kind):
    fit, rows = model(kind), new_rows().assign(twice=lambda table: 2 * table["age"])
    np.testing.assert_allclose(by_hand(fit, rows), fit.predict(rows)[list(fit.outcomes)], atol=3e-7)


def test_a_random_intercept_is_averaged_over_as_the_note_says():
    fit, rows = model("random"), new_rows()
    sd = float(re.search(r"standard deviation ([\d.]+\d)", prose(fit.table("equation")))[1])
    z, weights = np.polynomial.hermite_e.hermegauss(60)
    averaged = expit(logit(by_hand(fit, rows)[:, 1:]) + sd * z) @ weights / weights.sum()
    np.testing.assert_allclose(averaged, fit.predict(rows)["yes"], atol=3e-7)
    assert sd > 0.5


def test_a_spline_is_written_with_its_knots_and_a_centre_with_its_value():
    table = lr.fit("y ~ rcs(age, [30, 50, 70]) + center(stage) + arm", people()).table("equation")
    assert [row.label for row in next(table.document.tables).rows] == [
        "Intercept",
        "age",
        *(f"maximum(age - {knot}, 0)^3" for knot in (30, 50, 70)),
        f"(stage - {people()['stage'].mean()})",
        "(arm == 'low dose')",
        "(arm == 'placebo')",
    ]


def test_the_equation_says_what_it_cannot_give(tmp_path):
    text = prose(reloaded(model("empty_level"), tmp_path).table("equation"))
    assert "∞" in text and "without a finite value" in text
    assert "no probability" in prose(model("matched").table("equation"))
    assert "Intercept" not in str(model("matched").table("equation"))
    assert lr.fit("y ~ age + bs(same)", people().assign(same=3)).table("equation")
    assert "nearly cancel" in prose(lr.fit("y ~ bs(I(crp**4), df=12)", people()).table("equation"))
    assert "days since 1970-01-01" in prose(model("expressions").table("equation"))
    assert "lwt = Weight (lb)" in prose(sample("binary").table("equation"))


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ age + log(crp) + arm + flag", {}),
        ("y ~ rcs(hour, 5) + age + I(age**2) + C(stage)", {}),
        ("y ~ 0 + arm + age", {}),
        ("grade ~ age + sex", {"ordinal": ["mild", "moderate", "severe"]}),
    ],
)
def test_points_read_off_the_nomogram_give_the_predictions(formula, options):
    fit, rng = lr.fit(formula, people(), **options), np.random.default_rng(0)
    points, *rulers = fit.figure("nomogram").chart.rulers
    total, *chances = [ruler for ruler in rulers if ruler.is_sum]
    scales = {}
    for ruler in (ruler for ruler in rulers if not ruler.is_sum):
        scales.setdefault(ruler.title.partition(",")[0], []).extend(ruler.ticks)
    assert max(place for ticks in scales.values() for place, _ in ticks) == pytest.approx(1, abs=1e-3)
    chosen = {name: [ticks[k] for k in rng.integers(len(ticks), size=30)] for name, ticks in scales.items()}
    rows = pd.DataFrame({name: [text for _, text in ticks] for name, ticks in chosen.items()})
    rows = rows.apply(lambda own: own.map({"no": 0, "yes": 1}) if own.name.lower() == "flag" else own)

    def scale(ruler, transform=float):
        """The straight line through its ticks."""
        places, values = zip(*((place, transform(text)) for place, text in ruler.ticks), strict=True)
        return np.polynomial.Polynomial.fit(places, values, 1)

    sums = sum(scale(points)(np.array([place for place, _ in ticks])) for ticks in chosen.values())
    predicted = fit.predict(rows)[list(fit.outcomes)].to_numpy()
    for level, ruler in enumerate(chances, 1):
        log_odds = scale(ruler, lambda text: np.log(float(text) / (100 - float(text))))
        np.testing.assert_allclose(expit(log_odds(sums / scale(total)(1))), predicted[:, level:].sum(axis=1))


def test_a_loaded_model_draws_the_same_nomogram(tmp_path):
    ours, theirs = (
        fit.figure("nomogram") for fit in (model("splines"), reloaded(model("splines"), tmp_path))
    )
    assert [text.get_text() for text in ours.texts] == [text.get_text() for text in theirs.texts]
    assert "Total points" in ours._repr_html_()


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("interactions", "depend on each other"),
        ("multinomial", "a sum of its own"),
        ("empty_level", "infinite"),
        ("aliased", "not estimable"),
        ("offset", "offset"),
        ("intercept_only", "no variables"),
    ],
)
def test_a_model_that_is_no_sum_of_points_is_refused(kind, reason):
    with pytest.raises(lr.LogitReportError, match=f"{reason}.*calculator"):
        model(kind).figure("nomogram")
