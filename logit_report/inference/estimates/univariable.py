"""Tests each variable in its crude model, and fits the columns of `describe=` one at a time."""

from __future__ import annotations

import math
from contextlib import suppress

from logit_report.errors import LogitReportError
from logit_report.estimation.described import described
from logit_report.estimation.fitting import refit
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel
from logit_report.inference.estimates.main_table import Entry, Estimates, JointTest, crude_model, estimates_of
from logit_report.inference.estimates.predictors import Predictor
from logit_report.support.memo import once

_crude_model = once(crude_model)


def crude_test(estimates: Estimates, entry: Entry) -> JointTest | None:
    """Test a variable's terms together in its crude model, or return None if that cannot be fitted."""
    model = _crude_model(estimates.model.fitted, entry.predictor)
    if model is None:
        return None
    own = [term for term in model.terms if set(term.factors) & set(entry.predictor.factors)]
    return estimates_of(model, estimates.level, estimates.interval).joint_test(own)


def crude_p_values(estimates: Estimates) -> dict[Predictor, float]:
    """Return the main table's one crude P for each variable, the described ones included."""
    found = {}
    for entry in estimates.entries:
        ratios = [one for some in estimates.crude(entry) for one in some]
        test = ratios[0] if len(ratios) == 1 and entry.test.result.df <= 1 else crude_test(estimates, entry)
        found[entry.predictor] = test.p_value if test else math.nan
    return found | {e.predictor: e.test.p_value for own in of_described(estimates) for e in own.entries}


def of_described(estimates: Estimates) -> list[Estimates]:
    """Estimate each described column alone, on those of the model's rows that have it."""
    models = _alone(estimates.model.fitted) if estimates.model.provides(Need.ROWS) else []
    return [estimates_of(model, estimates.level, estimates.interval) for model in models]


@once
def _alone(model: FittedModel) -> list[FittedModel]:
    """A column that cannot be fitted, as when it is constant, has no crude ratio."""
    models = []
    for column in described(model):
        with suppress(LogitReportError):
            models.append(refit(model, [(column.factor,)]))
    return models
