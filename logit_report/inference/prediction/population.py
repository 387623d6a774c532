"""The variance of adjusted risks as estimates for the population (Graubard and Korn 1999).

Another sample would have other coefficients, and also other people to average over. So each row has two
influences on a risk: through the coefficients, and through its own probability, (pᵢ − p̄) / Σw.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel
from logit_report.estimation.variance import Influence, Variance
from logit_report.inference.designs.random_intercept import has_groups
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.hypotheses.wald import Wald
from logit_report.inference.prediction.averages import Average, Response, risks_at
from logit_report.inference.prediction.own_groups import in_own_groups
from logit_report.support.linalg import Array, row_quadratics


@dataclass(frozen=True)
class PopulationRisks:
    """`risks` runs by setting and then by outcome.

    `totals` is the variance of the influences through the coefficients, followed by those through the rows.
    """

    model: FittedModel
    risks: Average
    outcomes: int
    totals: Variance

    @classmethod
    def of(
        cls, model: FittedModel, settings: Sequence[Setting], outcomes: Sequence[int], blocks: Source[Block]
    ) -> PopulationRisks:
        response = in_own_groups(model) if has_groups(model) else Response(model.equations)
        chosen = list(outcomes)
        found = risks_at(model, response, settings, blocks)
        risks = Average.joined([Average(risk.value[chosen], risk.gradient[chosen]) for risk in found])
        directions = np.nan_to_num(risks.gradient[:, : len(model.beta)]) @ model.bread
        weight = blocks.sum(lambda block: block.rows.weights.sum())
        influence = partial(_influence, model, response, settings, chosen, risks.value, directions, weight)
        try:
            totals = model.estimator.of_total(blocks, influence)
        except LogitReportError:  # a sample of the rows has left the design no degrees of freedom
            totals = Variance(np.full((2 * len(directions),) * 2, np.nan))
        return cls(model, risks, len(chosen), totals)

    def themselves(self) -> Wald:
        return self._of(self.risks.value, np.eye(len(self.risks.value)))

    def differences(self) -> Wald:
        """Of each setting against the first."""
        return self._against_first(self.risks.value, np.ones(len(self.risks.value)))

    def log_ratios(self) -> Wald:
        return self._against_first(np.log(self.risks.value), 1 / self.risks.value)

    def _against_first(self, values: Array, slopes: Array) -> Wald:
        firsts, jacobian = np.arange(len(values)) % self.outcomes, np.diag(slopes)
        return self._of(values - values[firsts], jacobian - jacobian[firsts])

    def _of(self, values: Array, jacobian: Array) -> Wald:
        """Functions of the risks, with these derivatives by them."""
        is_unknown = (jacobian != 0) @ np.isnan(self.risks.gradient).any(axis=1)
        gradient = np.where(is_unknown[:, None], np.nan, jacobian @ np.nan_to_num(self.risks.gradient))
        fitted = coefficients_part(self.model, Average(values, gradient))
        zeros, matrix = np.zeros_like(jacobian), self.totals.matrix
        by_fit, by_rows = np.hstack([jacobian, zeros]), np.hstack([zeros, jacobian])
        sampled = np.maximum(row_quadratics(by_rows, matrix), 0)
        # The fit's own variance of the coefficients is the better one, as the jackknife knows each cluster's
        # leverage. So the influences give only the regression of one part on the other.
        shared = np.sum(by_fit @ matrix * by_rows, axis=1) / np.sqrt(row_quadratics(by_fit, matrix))
        variance = fitted.error**2 + sampled + 2 * fitted.error * np.nan_to_num(shared, posinf=0, neginf=0)
        # Welch's degrees of freedom for the sum, but no more than either part has.
        df = np.fmin(self.totals.errors(by_rows)[1], self.totals.df)
        welch = (fitted.error**2 + sampled) ** 2 / (fitted.error**4 / fitted.df + sampled**2 / df)
        return Wald(values, np.sqrt(variance), np.minimum(welch, np.maximum(fitted.df, df)), fitted.widening)


def coefficients_part(model: FittedModel, average: Average) -> Wald:
    """The delta method, with the rows taken as fixed.

    An average over all rows touches every direction a little, also one that rests on a single cluster. So
    that is judged by the variable itself, whose gradient is then NaN.
    """
    variance = replace(model.variance, lone=None)
    return Wald(average.value, *variance.errors(average.gradient), variance.widening(average.gradient))


def _influence(
    model: FittedModel,
    response: Response,
    settings: Sequence[Setting],
    outcomes: list[int],
    risks: Array,
    directions: Array,
    weight: float,
    block: Block,
) -> Influence:
    rows, equations = block.unencoded().detached(), model.family.equations
    shifts = block.matrix.times(directions.reshape(len(risks) * equations, -1))
    through_fit = np.einsum(
        "kan,an->kn", shifts.reshape(len(risks), equations, -1), response.residuals(block)
    )
    own = np.zeros((len(settings), len(outcomes), len(rows)))
    for place, (setting, means) in enumerate(zip(settings, risks.reshape(len(settings), -1), strict=True)):
        if np.isfinite(means).all():
            matrix = model.design.matrix(rows.setting(setting.columns))
            own[place] = (response.probabilities(matrix, rows)[outcomes] - means[:, None]) / weight
    return Influence.of(block.rows, np.vstack([through_fit, own.reshape(len(risks), -1)]))
