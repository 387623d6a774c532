"""One fit to one set of complete rows: the method finds the estimates, and the estimator their variance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.data.dataset import Dataset
from logit_report.encoding.coding import code
from logit_report.encoding.encoder import Design
from logit_report.encoding.factors import Factor, learn_factors
from logit_report.estimation.gaps import NO_FIRTH, Gaps, Need
from logit_report.estimation.methods import method_for
from logit_report.estimation.model import FittedModel
from logit_report.estimation.separation.detection import undecidable
from logit_report.estimation.variance import estimator_for
from logit_report.families import Family

Terms = Sequence[tuple[Factor, ...]]

# If collinearity inflates a variance more than this, rounding reaches the sixth digit of its error.
_MOST_INFLATION = 3e9


def terms_of(dataset: Dataset, rows: Source[Rows]) -> Terms:
    factors = learn_factors(dataset, rows)
    return [tuple(factors[part.name] for part in term) for term in dataset.formula.terms]


def design_of(dataset: Dataset, terms: Terms, intercept: bool) -> Design:
    # Where the method removes the intercept, levels still need their reference.
    intercept = intercept or not method_for(dataset.options).estimates_intercept
    return Design.of(code(terms, intercept, len(dataset.outcome) - 1), dataset.pilot, dataset.rows_used)


def encoded(dataset: Dataset, design: Design, rows: Source[Rows]) -> Source[Block]:
    compared = {name for part in dataset.subgroups for name in part.variables}
    return rows.expand(partial(design.encode, len(dataset.outcome) - 1, exact=compared)).stored()


def fit_rows(dataset: Dataset, rows: Source[Rows], terms: Terms, intercept: bool) -> FittedModel:
    design = design_of(dataset, terms, intercept)
    return fit_blocks(dataset, design, encoded(dataset, design, rows))


def fit_blocks(dataset: Dataset, design: Design, blocks: Source[Block]) -> FittedModel:
    method, estimator = method_for(dataset.options), estimator_for(dataset)
    optimum = method.estimate(dataset, design, blocks)
    point, separation = optimum.point, optimum.separation
    assert point.curvature is not None and point.inverse is not None
    if not np.all(point.inverse.diagonal() * point.curvature.diagonal() < _MOST_INFLATION):
        raise undecidable()
    variance = estimator.of_estimates(separation.limit if separation else optimum.likelihood, point)
    if optimum.covariance is not None:
        variance = replace(variance, matrix=optimum.covariance)
    response = optimum.response or optimum.likelihood.family
    return FittedModel(
        dataset=dataset,
        design=optimum.design,
        method=method,
        family=optimum.likelihood.family,
        likelihood=optimum.likelihood,
        null_beta=optimum.null_beta,
        beta=point.beta,
        loss=point.loss,
        curvature=point.curvature,
        bread=point.inverse,
        variance=variance,
        response=response,
        history=optimum.history,
        gaps={**_family_gaps(optimum.likelihood.family), **estimator.gaps, **method.gaps},
        figures={**optimum.figures, **response.figures, **variance.figures},
        notes=optimum.notes,
        separations=[separation] if separation else [],
        learning_rate=optimum.learning_rate,
    )


def _family_gaps(family: Family) -> Gaps:
    return {} if family.has_penalty else {Need.FIRTH: NO_FIRTH}
