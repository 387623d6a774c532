"""What the attributes of statsmodels' and scikit-learn's fits are called here."""

from __future__ import annotations

from collections.abc import Iterable

from logit_report.errors import suggestion

_OURS = {
    "summary summary2": "print(fit), fit.table() or fit.report()",
    "params coef coef_ intercept_": 'fit.coefficients()["estimate"]',
    "bse": 'fit.coefficients()["std_error"]',
    "tvalues": 'fit.coefficients()["statistic"]',
    "pvalues": 'fit.coefficients()["p_value"]',
    "conf_int": 'fit.coefficients()[["conf_low", "conf_high"]], or fit.odds_ratios()',
    "cov_params": "fit.covariance()",
    "nobs": 'fit.statistics()["nobs"]',
    "aic": 'fit.statistics()["aic"]',
    "bic": 'fit.statistics()["bic"]',
    "llf": 'fit.statistics()["loglik"]',
    "llnull": 'fit.statistics()["null_loglik"]',
    "llr llr_pvalue df_model df_resid deviance": "fit.statistics()",
    "prsquared": 'fit.statistics()["mcfadden_r2"]',
    "predict_proba predict_log_proba fittedvalues": "fit.predict(), which gives probabilities",
    "get_prediction": "fit.predict(interval=True)",
    "get_margeff": "fit.marginal_effects()",
    "get_influence resid resid_pearson resid_dev resid_deviance resid_response": "fit.influence()",
    "pred_table": "fit.classification()",
    "score": "fit.performance()",
    "t_test f_test": "fit.wald_test(...)",
    "wald_test_terms": "fit.term_tests()",
    "classes_": "fit.outcomes",
    "fit": "the fit as it is, since lr.fit has fitted it already",
}
OURS = {name: ours for names, ours in _OURS.items() for name in names.split()}


def no_attribute(name: str, own: Iterable[str]) -> AttributeError:
    hint = f" Use {OURS[name]}." if name in OURS else suggestion(name, (n for n in own if n[0] != "_"))
    return AttributeError(f"A fit has no attribute {name!r}.{hint}")
