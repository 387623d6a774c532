"""Makes Wald's tests and intervals. The degrees of freedom decide between z and t, and between χ² and F."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from logit_report.errors import LogitReportError
from logit_report.estimation.model import Model
from logit_report.support.distributions import HypothesisTest, critical_t, two_sided_p
from logit_report.support.linalg import Array, row_space

Columns = dict[str, Array]
"""These are a tidy frame's estimate, std_error, statistic, p_value, conf_low and conf_high."""


@dataclass(frozen=True)
class Wald:
    """This holds some estimates, their standard errors, and those errors' degrees of freedom."""

    estimate: Array
    error: Array
    df: Array
    widening: Array | float = 1.0  # This small-sample factor multiplies the error in intervals and tests.

    @property
    def p_value(self) -> Array:
        return two_sided_p(self.estimate / (self.widening * self.error), self.df)

    def limits(self, level: float) -> tuple[Array, Array]:
        margin = critical_t(level, self.df) * self.widening * self.error
        return self.estimate - margin, self.estimate + margin

    def on_logits(self) -> Wald:
        """Move shares and their errors to the logit scale, by the delta method."""
        shares = self.estimate
        return replace(self, estimate=special.logit(shares), error=self.error / (shares * (1 - shares)))

    def columns(self, level: float) -> Columns:
        low, high = self.limits(level)
        return {
            "estimate": self.estimate,
            "std_error": self.error,
            "statistic": self.estimate / self.error,
            "p_value": self.p_value,
            "conf_low": low,
            "conf_high": high,
        }


def wald_of(model: Model, contrasts: Array, estimable: Array) -> Wald:
    found = model.estimates if contrasts is model.to_parameters else model.combine(contrasts, estimable)
    return Wald(*found, model.variance.widening(contrasts))


def wald_test(model: Model, contrasts: Array, values: Array | None = None) -> HypothesisTest:
    """Test that the contrasts have these values, or are zero. There is no test if one of them diverges."""
    # An orthonormal basis keeps the digits where contrasts are nearly parallel, as year and year² are.
    basis = row_space(contrasts)
    if model.diverges(contrasts):
        return HypothesisTest(df=len(basis))
    target = np.zeros(len(basis))
    if values is not None and values.any():
        lengths = np.maximum(np.linalg.norm(contrasts, axis=1), 1e-300)
        system, wanted = contrasts @ basis.T / lengths[:, None], values / lengths
        target = np.linalg.lstsq(system, wanted)[0]
        if not np.allclose(system @ target, wanted, rtol=1e-8, atol=1e-8 * np.abs(wanted).max()):
            raise LogitReportError("The hypotheses contradict each other. Remove one.")
    return model.variance.of(basis).test(basis @ model.beta - target)
