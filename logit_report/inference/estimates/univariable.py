"""What the main table shows of the models that hold one variable each, beside their odds ratios."""

from __future__ import annotations

from logit_report.inference.estimates.main_table import Entry, Estimates, JointTest, crude_model, estimates_of


def crude_test(estimates: Estimates, entry: Entry) -> JointTest | None:
    """The joint test of a variable in its crude model. None if that cannot be fitted."""
    model = crude_model(estimates.model, entry.predictor)
    if model is None:
        return None
    own = [term for term in model.terms if set(term.factors) & set(entry.predictor.factors)]
    return estimates_of(model, estimates.level, estimates.interval).joint_test(own)
