"""Gives adjusted risks their variance as estimates for the population (Graubard and Korn 1999).

Another sample would have other coefficients, and also other people to average over. So each row has two
influences on a risk: through the coefficients, and through its own probability, (pᵢ − p̄) / Σw.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel
from logit_report.estimation.variance import Influence, Variance
from logit_report.inference.designs.random_intercept import has_groups
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.hypotheses.wald import Wald
from logit_report.inference.prediction.averages import Average, Response, matrices_at, risks_at
from logit_report.inference.prediction.own_groups import in_own_groups, intercepts_parts
from logit_report.support.linalg import Array, row_quadratics


@dataclass(frozen=True)
class PopulationRisks:
    """The risks run by setting, and then by outcome.

    `totals` is the variance of the influences through the coefficients, followed by those through the rows.
    """

    model: FittedModel
    risks: Average
    outcomes: int
    totals: Variance

    @classmethod
    def of(
        cls, model: FittedModel, settings: Sequence[Setting], outcomes: list[int], blocks: Source[Block]
    ) -> PopulationRisks:
        def risks_by(response: Response) -> Average:
            found = risks_at(model, response, settings, blocks)
            return Average.joined([Average(risk.value[outcomes], risk.gradient[outcomes]) for risk in found])

        risks, weight = risks_by(Response(model.equations)), blocks.sum(lambda b: b.rows.weights.sum())
        equations, matrices, is_grouped = model.equations, matrices_at(model, settings), has_groups(model)
        means, bread = risks.value.reshape(len(settings), -1, 1), model.bread

        def influence(block: Block) -> Influence:
            rows, through_fit = block.unencoded(), np.zeros((means.size, len(block.rows)))
            if not is_grouped:  # Under a random intercept, the model says that the two are uncorrelated.
                through_fit = _through_fit(equations, np.nan_to_num(risks.gradient) @ bread, block)
            own = [equations.family.probabilities(equations.eta(x, rows.offset)) for x in matrices(rows)]
            through_rows = np.nan_to_num(np.array(own)[:, outcomes] - means) / weight
            return Influence.of(block.rows, np.vstack([through_fit, *through_rows]))

        totals = model.estimator.of_total(blocks, influence)
        return cls(model, risks_by(in_own_groups(model)) if is_grouped else risks, len(outcomes), totals)

    def themselves(self) -> Wald:
        return self._of(self.risks.value, np.eye(len(self.risks.value)), in_new_groups=True)

    def differences(self) -> Wald:
        """Each setting is compared with the first."""
        return self._against_first(self.risks.value, np.ones(len(self.risks.value)))

    def log_ratios(self) -> Wald:
        return self._against_first(np.log(self.risks.value), 1 / self.risks.value)

    def _against_first(self, values: Array, slopes: Array) -> Wald:
        firsts, jacobian = np.arange(len(values)) % self.outcomes, np.diag(slopes)
        return self._of(values - values[firsts], jacobian - jacobian[firsts], in_new_groups=False)

    def _of(self, values: Array, jacobian: Array, in_new_groups: bool) -> Wald:
        """Estimate functions of the risks, given their values and their derivatives by the risks."""
        is_unknown = (jacobian != 0) @ np.isnan(self.risks.gradient).any(axis=1)
        gradient = np.where(is_unknown[:, None], np.nan, jacobian @ np.nan_to_num(self.risks.gradient))
        by_parameters, by_intercepts = np.split(gradient, [len(self.model.variance.matrix)], axis=1)
        fitted = coefficients_part(self.model, Average(values, by_parameters))
        zeros, matrix = np.zeros_like(jacobian), self.totals.matrix
        by_fit, by_rows = np.hstack([jacobian, zeros]), np.hstack([zeros, jacobian])
        rows_df = np.fmin(self.totals.errors(by_rows)[1], self.totals.df)
        parts = [(fitted.error**2, fitted.df), (np.maximum(row_quadratics(by_rows, matrix), 0), rows_df)]
        if has_groups(self.model):
            parts += intercepts_parts(self.model, by_intercepts, in_new_groups)
        variances, df = np.swapaxes(parts, 0, 1)
        # The fit knows the variance through the coefficients best, as the jackknife has each cluster's
        # leverage. So the influences give only the correlation with the part through the rows.
        shared = np.sum(by_fit @ matrix * by_rows, axis=1) / np.sqrt(row_quadratics(by_fit, matrix))
        variance = variances.sum(axis=0) + 2 * fitted.error * np.nan_to_num(shared, posinf=0, neginf=0)
        # The degrees of freedom are Welch's, but parts from the same clusters have no more than the best one.
        welch = variances.sum(axis=0) ** 2 / np.sum(variances**2 / df, axis=0)
        return Wald(values, np.sqrt(variance), np.minimum(welch, df.max(axis=0)), fitted.widening)


def coefficients_part(model: FittedModel, average: Average) -> Wald:
    """Apply the delta method, with the rows taken as fixed.

    An average over all rows touches every direction a little, also one that rests on a single cluster. So
    that is judged by the variable itself, whose gradient is then NaN.
    """
    variance = replace(model.variance, lone=None)
    return Wald(average.value, *variance.errors(average.gradient), variance.widening(average.gradient))


def _through_fit(equations: Equations, directions: Array, block: Block) -> Array:
    """Multiply each row's score by each of these directions."""
    multiples = Influence.scores(equations, block).multiples
    shifts = block.matrix.times(directions.reshape(len(directions) * len(multiples), -1))
    return np.asarray(np.einsum("kan,an->kn", shifts.reshape(-1, *multiples.shape), multiples))
