"""Every number of a fit, at full precision, as JSON."""

from __future__ import annotations

import json
from typing import Any

from logit_report.estimation.gaps import Need
from logit_report.inference.designs.random_intercept import has_groups
from logit_report.inference.hypotheses.classical import valid_tests
from logit_report.report.context import Context
from logit_report.report.sections.performance import resamples_of, threshold_of
from logit_report.report.tables import characteristics
from logit_report.report.wording import remarks
from logit_report.support.strict_json import plain
from logit_report.version import VERSION


def fit_record(context: Context) -> dict[str, Any]:
    results, model = context.results, context.model
    level, interval = context.level, context.estimates.interval
    dataset, verdict = model.dataset, context.verdict()
    record = {
        "version": VERSION,
        "formula": results.formula,
        "family": results.family,
        "outcomes": results.outcomes,
        "baseline": results.outcomes[0],
        "separated": results.separated,
        "level": level,
        "interval": interval,
        "rows": {"read": dataset.rows_read, "used": dataset.rows_used, "missing": dict(dataset.missing)},
        "notes": context.notes,
        "characteristics": characteristics.description(context).frame(),
        "coefficients": context.estimates.frame,
        "odds_ratios": results.odds_ratios(level, interval),
        "contrasts": results.contrasts(level, interval),
        "crude": results.crude(level, interval),
        "overall": results.overall(level, interval),
        "curve_tests": results.curve_tests("lr" if interval == "profile" else "auto"),
        "covariance": results.covariance().to_numpy(),
        "statistics": results.statistics(),
        "term_tests": {test: results.term_tests(test) for test in valid_tests(model)},
        "vif": context.checks.inflation,
        "linearity": context.checks.linearity,
        "history": results.history(),
        "crosscheck": {
            "status": verdict.status,
            "reason": remarks.verdict_reason(verdict, context.names),
            "table": verdict.table,
        },
    }
    if model.provides(Need.PROBABILITIES):
        threshold, resamples = threshold_of(context), resamples_of(context)
        record |= {
            "marginal_effects": results.marginal_effects(level),
            "performance": results.performance(level=level, bootstrap=resamples, threshold=threshold),
            "threshold": threshold,
            "calibration": results.calibration(level=level),
            "classification": results.classification(threshold).to_dict("split"),
        }
    if model.options.matched:
        record["matched_sets"] = results.matched_sets()
    if has_groups(model.fitted):
        record["group_spread"] = results.group_spread(level)
    if model.fitted.imputations:
        record["complete_cases"] = results.complete_cases(level)
    if model.options.exposure:
        record["exposure_models"] = results.exposure_models(level, interval)
        record["subgroups"] = results.subgroups(level, interval)
    if model.is_ordinal:
        record["proportional_odds_test"] = results.proportional_odds_test()
    return record


def as_json(record: Any) -> bytes:
    return (json.dumps(plain(record), ensure_ascii=False, indent=1, allow_nan=False) + "\n").encode()
