"""`from_statsmodels` refits the very same model, and says what was wrong with the user's result."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from samples import ROOT
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.miscmodels.ordinal_model import OrderedModel

import logit_report as lr

pytestmark = pytest.mark.filterwarnings("ignore")

BIRTHS = pd.read_csv(ROOT / "examples/birthwt.csv").assign(
    many=lambda d: 1 + d.age % 3,
    weight=lambda d: 0.5 + d.lwt % 7 / 5,
    shift=lambda d: d.lwt / 200,
    ward=lambda d: d.index % 12,
    size=lambda d: pd.cut(d.lwt, [0, 112, 135, 600], labels=["small", "usual", "big"]),
    code=lambda d: d["size"].cat.codes,
    smokes=lambda d: d.smoke == "yes",
    word=lambda d: np.where(d.low, "low", "normal"),
)
BIRTHS["dose"] = np.array(["10 mg", "5 mg", "NA"])[BIRTHS.age % 3]
DOSES = pd.DataFrame({"dose": range(8), "dead": [1, 2, 5, 4, 9, 11, 10, 14], "n": [15, 16] * 4}).assign(
    alive=lambda d: d.n - d.dead, share=lambda d: d.dead / d.n
)
FORMULA = "low ~ age + race + smoke"
X = sm.add_constant(BIRTHS[["age", "lwt"]])
BY_WARD = {"cov_type": "cluster", "cov_kwds": {"groups": BIRTHS.ward}}


def logit(formula=FORMULA, data=BIRTHS, **arguments):
    return smf.logit(formula, data, **arguments)


def glm(formula=FORMULA, data=BIRTHS, **arguments):
    return smf.glm(formula, data, **{"family": sm.families.Binomial()} | arguments)


def ordered(formula="size ~ age + race", **arguments):
    return OrderedModel.from_formula(formula, BIRTHS, **{"distr": "logit"} | arguments)


def checked(result):
    return lr.from_statsmodels(result).crosscheck()


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request, monkeypatch):
    import statsmodels.formula

    if hasattr(statsmodels.formula, "options"):
        monkeypatch.setattr(statsmodels.formula.options, "formula_engine", request.param)
    elif request.param == "formulaic":
        pytest.skip("this statsmodels has only patsy")
    return request.param


SOUND = {
    "logit": lambda: logit().fit(disp=0),
    "bfgs": lambda: logit().fit(method="bfgs", maxiter=200, disp=0),
    "offset": lambda: logit(offset=BIRTHS["shift"]).fit(disp=0),
    "HC0": lambda: logit().fit(cov_type="hc0", disp=0),
    "t": lambda: logit().fit(use_t=True, disp=0),
    "cluster": lambda: logit().fit(**BY_WARD, disp=0),
    "uncorrected": lambda: logit().fit(
        cov_type="cluster", cov_kwds={"groups": BIRTHS.ward, "use_correction": False}, disp=0
    ),
    "subset": lambda: logit(subset=BIRTHS.age > 20).fit(disp=0),
    "no intercept": lambda: logit("low ~ 0 + race + age").fit(disp=0),
    "only an intercept": lambda: logit("low ~ 1").fit(disp=0),
    "frames": lambda: sm.Logit(BIRTHS.low, X).fit(disp=0),
    "arrays": lambda: sm.Logit(BIRTHS.low.to_numpy(), X.to_numpy()[:, ::-1]).fit(disp=0),
    "no constant": lambda: sm.Logit(BIRTHS.low == 1, X[["age", "lwt"]]).fit(disp=0),
    "a code": lambda: sm.Logit(BIRTHS.low, X.assign(age=X.age.mask(X.index % 20 == 0, 999))).fit(disp=0),
    "glm": lambda: glm().fit(),
    "glm by newton": lambda: glm().fit(method="newton"),
    "words": lambda: glm("word ~ age").fit(),
    "counts": lambda: glm(freq_weights=BIRTHS.many).fit(),
    "counts, HC0": lambda: glm(freq_weights=BIRTHS.many).fit(cov_type="HC0"),
    "counts, cluster": lambda: glm(freq_weights=BIRTHS.many).fit(**BY_WARD),
    "whole var_weights": lambda: glm(var_weights=BIRTHS.many).fit(),
    "weights, HC0": lambda: glm(var_weights=BIRTHS.weight).fit(cov_type="HC0"),
    "weights, cluster": lambda: glm(var_weights=BIRTHS.weight).fit(**BY_WARD),
    "two columns": lambda: glm("dead + alive ~ dose", DOSES).fit(),
    "two columns, HC0": lambda: glm("dead + alive ~ dose", DOSES).fit(cov_type="HC0"),
    "shares": lambda: glm("share ~ dose", DOSES, var_weights=DOSES.n).fit(),
    "shares by counts": lambda: glm("share ~ dose", DOSES, freq_weights=DOSES.n).fit(),
    "multinomial": lambda: smf.mnlogit("code ~ age + race", BIRTHS).fit(disp=0),
    "multinomial, cluster": lambda: smf.mnlogit("code ~ age", BIRTHS).fit(**BY_WARD, disp=0),
    "multinomial words": lambda: sm.MNLogit(BIRTHS["size"], X[["const", "age"]]).fit(disp=0),
    "multinomial of two": lambda: sm.MNLogit(BIRTHS.word, X).fit(disp=0),
    "ordinal": lambda: ordered().fit(method="bfgs", disp=0),
    "ordinal, HC0": lambda: ordered(offset=BIRTHS["shift"]).fit(method="bfgs", cov_type="HC0", disp=0),
    "ordinal arrays": lambda: OrderedModel(
        BIRTHS.code.to_numpy(), BIRTHS[["age"]].to_numpy(), distr="logit"
    ).fit(method="bfgs", disp=0),
    "conditional": lambda: ConditionalLogit(BIRTHS.low, X[["age", "lwt"]], groups=BIRTHS.ward).fit(),
    "conditional formula": lambda: ConditionalLogit.from_formula(
        "low ~ 0 + age + np.log(lwt)", BIRTHS, groups="ward", offset=BIRTHS["shift"]
    ).fit(),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_fit_agrees(name):
    result = SOUND[name]()
    fit = lr.from_statsmodels(result)
    check = fit.crosscheck()
    assert check.status == "agrees", check
    assert {"estimate", "std_error"} <= set(check.table.quantity)
    assert "converged" not in check.reason
    assert "ready-made" not in str(fit)
    assert fit.crosscheck(lang="ko").reason != check.reason
    if "ordinal" not in name:
        ours = np.sort(fit.coefficients().estimate)
        np.testing.assert_allclose(ours, np.sort(np.ravel(result.params)), atol=2e-3)


@pytest.mark.parametrize(
    "terms",
    [
        "age * smoke + C(race, Treatment('white'))",
        "np.log(lwt) + I(age ** 2) + age + C(many) + smokes",
        "race:age + dose + center(lwt)",
        "bs(lwt, df=4) + I(age > 25) + Q('weight'):smoke",
    ],
)
def test_a_formula_keeps_its_terms(engine, terms):
    result = logit(f"low ~ {terms}").fit(disp=0)
    fit = lr.from_statsmodels(result)
    assert fit.crosscheck().status == "agrees", fit.crosscheck().reason
    assert "ready-made" not in str(fit)
    assert len(fit.term_tests()) == len(result.wald_test_terms(scalar=True).table) - 1
    np.testing.assert_allclose(fit.predict(BIRTHS[:20]).iloc[:, 1], result.predict()[:20])


def test_names_are_those_of_statsmodels(engine):
    result = logit("low ~ age * smoke + C(race, Treatment('white')) + dose").fit(disp=0)
    ours = lr.from_statsmodels(result).coefficients().set_index("term")
    np.testing.assert_allclose(ours.loc[result.params.index, "estimate"], result.params)


def test_patsy_can_name_a_reference_by_its_place():
    fit = lr.from_statsmodels(logit("low ~ C(race, Treatment(2))").fit(disp=0))
    assert fit.formula == "low ~ C(race, Treatment('white'))"
    assert fit.crosscheck().status == "agrees"


def test_a_model_that_fit_refuses_is_refused_here_too():
    result = glm("low ~ age + C(pair)", BIRTHS.assign(pair=BIRTHS.index // 2)).fit()
    with pytest.raises(lr.LogitReportError, match="matched="):
        lr.from_statsmodels(result)


def in_kilograms(pounds):
    return pounds * 0.4536


def test_what_our_formulas_lack_comes_as_columns(engine):
    result = logit("low ~ C(race, Sum) + in_kilograms(lwt) + smoke").fit(disp=0)
    fit = lr.from_statsmodels(result)
    assert fit.crosscheck().status == "agrees"
    assert "smoke" in list(fit.term_tests().term)
    assert "in_kilograms(lwt)” came from statsmodels" in " ".join(str(fit).split())
    assert "lwt" in list(
        lr.from_statsmodels(result, functions={"in_kilograms": in_kilograms}).marginal_effects().term
    )


def test_dropped_rows_stay_dropped_and_are_counted(engine):
    gappy = BIRTHS.assign(lwt=BIRTHS.lwt.mask(BIRTHS.age < 17))
    if engine == "patsy":  # formulaic itself fails on a repeated index
        gappy.index //= 2
    fit = lr.from_statsmodels(logit("low ~ age + lwt + race", gappy).fit(disp=0))
    assert fit.crosscheck().status == "agrees"
    assert fit.statistics().nobs == gappy.lwt.count()
    assert f"left out {gappy.lwt.isna().sum()} rows" in " ".join(str(fit).split())
    assert "race" in list(fit.term_tests().term)


def test_a_table_that_changed_after_the_fit_is_not_used():
    table = BIRTHS.copy()
    result = logit(data=table).fit(disp=0)
    table.loc[100, "age"] += 1
    assert checked(result).status == "agrees"


FAULTY = {
    "had not converged": lambda: logit().fit(maxiter=1, disp=0),
    "had not converged.": lambda: glm().fit(maxiter=1),
    "gave no sign": lambda: logit().fit(method="bfgs", gtol=0.05, disp=0),
    "no sign of that": lambda: ConditionalLogit(BIRTHS.low, X[["age", "lwt"]], groups=BIRTHS.ward).fit(
        maxiter=1
    ),
    "separated": lambda: glm("low ~ age + I(lwt > 210)").fit(),
    "no finite estimate": lambda: logit("I(1 * (lwt > 120)) ~ lwt").fit(method="bfgs", disp=0),
    "collinear": lambda: glm("low ~ lwt + age + I(lwt + age)").fit(),
    "no standard errors": lambda: logit().fit(method="bfgs", maxiter=200, skip_hessian=True, disp=0),
    "the weights as observations": lambda: glm(freq_weights=BIRTHS.weight).fit(cov_type="HC0"),
    "counted the weights": lambda: glm(freq_weights=BIRTHS.weight * 33).fit(),
}


@pytest.mark.parametrize("finding", FAULTY)
def test_a_faulty_fit_differs_and_is_told_why(finding):
    fit = lr.from_statsmodels(FAULTY[finding]())
    check = fit.crosscheck()
    assert check.status == "differs"
    assert finding in check.reason
    assert fit.crosscheck(lang="ko").reason in " ".join(str(fit.crosscheck(lang="ko")).split())


@pytest.mark.parametrize(
    ("option", "result", "options"),
    [
        ("HC3", lambda: logit().fit(cov_type="HC3", disp=0), {"cov": "HC3"}),
        ("HC1", lambda: glm().fit(cov_type="HC1"), {"cov": "HC1"}),
        ("freq_weights", lambda: logit(freq_weights=BIRTHS.many).fit(disp=0), {"counts": "many"}),
    ],
)
def test_an_ignored_option_is_applied_and_named(option, result, options):
    fit = lr.from_statsmodels(result())
    check = fit.crosscheck()
    assert check.status == "differs"
    assert f"statsmodels ignored {option}" in check.reason
    assert "Apart from what was ignored, the two programs agree" in check.reason
    ours, meant = (f.coefficients().set_index("term") for f in (fit, lr.fit(FORMULA, BIRTHS, **options)))
    pd.testing.assert_frame_equal(ours, meant.loc[ours.index], rtol=1e-6)


def test_a_family_object_that_went_on_to_serve_another_model():
    family = sm.families.Binomial()
    result = glm(family=family).fit()
    glm("dead + alive ~ dose", DOSES, family=family).fit()
    assert checked(result).status == "agrees"


def test_an_unknown_option_is_named():
    check = checked(glm(weights=BIRTHS.weight).fit())
    assert check.status == "agrees"
    assert "ignored weights, and this report does not apply it" in check.reason


def without_data():
    result = logit().fit(disp=0)
    result.remove_data()
    return result


REFUSED = {
    "not Probit": lambda: smf.probit(FORMULA, BIRTHS).fit(disp=0),
    "not GEE": lambda: smf.gee(FORMULA, "ward", BIRTHS, family=sm.families.Binomial()).fit(),
    "not DataFrame": lambda: BIRTHS,
    "not fitted yet": logit,
    "Poisson family": lambda: glm(family=sm.families.Poisson()).fit(),
    "CLogLog link": lambda: glm(family=sm.families.Binomial(sm.families.links.CLogLog())).fit(),
    "distr='probit'": lambda: ordered(distr="probit").fit(maxiter=2, disp=0),
    "fit_regularized": lambda: logit().fit_regularized(alpha=1, disp=0),
    "fit from fit_regularized": lambda: glm().fit_regularized(alpha=0.01, refit=True),
    "from fit_regularized": lambda: glm().fit_regularized(alpha=0.1, L1_wt=0),
    "constrained": lambda: glm().fit_constrained("age = 0"),
    "scale=": lambda: glm().fit(scale="X2"),
    "HC2": lambda: logit().fit(cov_type="HC2", disp=0),
    "hac": lambda: logit().fit(cov_type="HAC", cov_kwds={"maxlags": 2}, disp=0),
    "Two-way": lambda: logit().fit(
        cov_type="cluster", cov_kwds={"groups": BIRTHS[["ward", "many"]].to_numpy()}, disp=0
    ),
    "fractional outcome 'share'": lambda: logit("share ~ dose", DOSES).fit(disp=0),
    "remove_data": without_data,
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_carried_over_is_refused_by_name(name):
    result = REFUSED[name]()
    with pytest.raises(lr.LogitReportError, match=name):
        lr.from_statsmodels(result)


def test_the_report_holds_the_comparison_with_that_result():
    fit = lr.from_statsmodels(logit().fit(maxiter=1, disp=0), labels={"age": "Mother's age"})
    text = " ".join(str(pickle.loads(pickle.dumps(fit)).report()).split())
    assert "Your statsmodels fit had not converged" in text
    assert "Mother's age" in text


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (lambda: logit(offset=BIRTHS["shift"]), "shift"),
        (lambda: glm(offset=BIRTHS["shift"].to_numpy()), "shift"),
        (lambda: sm.Logit(BIRTHS.low, X, offset=BIRTHS["shift"]), "shift"),
        (lambda: glm(offset=np.log(BIRTHS.lwt)), "offset"),
    ],
)
def test_an_offset_keeps_its_name_unless_it_was_calculated(model, name):
    table = lr.from_statsmodels(model().fit(disp=0)).table()
    assert f"the offset {name}." in " ".join(table.to_text().split())
