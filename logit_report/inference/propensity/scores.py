"""The model of the score, and the weight that each approach gives to a row."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit

from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.errors import LogitReportError, listed, require_choice
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel
from logit_report.estimation.single import fit_rows
from logit_report.families.base import CERTAIN
from logit_report.inference.estimates.predictors import displayed
from logit_report.inference.exposure.study import study_of
from logit_report.inference.propensity.matching import pairs_of
from logit_report.inference.study_type import study_type
from logit_report.inference.table1.partitions import Grouping
from logit_report.support.linalg import Array
from logit_report.support.memo import once

# From a row's score e, the weight that it would have if unexposed, and if exposed.
WEIGHTINGS: dict[str, Callable[[Array], tuple[Array, Array]]] = {
    "ate": lambda e: (1 / (1 - e), 1 / e),
    "att": lambda e: (e / (1 - e), np.ones_like(e)),
    "overlap": lambda e: (e, 1 - e),
}
APPROACHES = (*WEIGHTINGS, "match")
# The score's fit drops these options. Its errors are never used, and its rows keep their weights anyway.
_DROPPED = ("cov", "cluster", "strata", "fpc", "weights", "replicates", "learning_rate", "max_steps")


@dataclass(frozen=True)
class Scored:
    """A block of the score's model, whose outcome `y` is the exposure, with each row's score and weight."""

    block: Block
    log_odds: Array
    weights: Array  # These multiply any sampling weights.

    @property
    def scores(self) -> Array:
        return np.asarray(expit(self.log_odds))

    @property
    def arms(self) -> Array:
        """0 for the unexposed, and 1 for the exposed."""
        return self.block.rows.y.astype(np.intp)

    @property
    def events(self) -> Array:
        return self.block.rows.roles["outcome"]

    def weighted_rows(self) -> Rows:
        """The rows with their own outcome again, and without those whose weight is zero."""
        rows = self.block.unencoded()
        return replace(rows, y=self.events, weight=rows.weigh(self.weights)).where(self.weights > 0)


@dataclass(frozen=True)
class Pairs:
    """`events` and `log_odds` have a column for each pair, with the unexposed member first."""

    events: Array
    log_odds: Array
    is_matched: Array  # This is indexed by a row's position.


def arms_of(model: FittedModel) -> Grouping:
    """The exposure's two levels, the reference first. Refuses a fit that has no propensity analysis."""
    study, options = study_of(model), model.options
    name, count = options.exposure, len(study.exposure.levels or ())
    refusals = {
        f"two levels, but {name!r} is a measurement. Make it a condition, such as I({name} > 0)": not count,
        f"two levels, but {name!r} has {count}. Keep two of them with subset=, or merge some": count > 2,
        "covariates to predict the exposure from. Add the confounders to the formula": not study.stages[-1],
        "an outcome with two values. Make it a condition": model.family.outcomes > 2,
        "rows that were not chosen by their outcome, since it compares risks. In a case-control study, "
        "use the adjusted odds ratio": study_type(model).is_case_control or options.matched,
        "marginal risks, which a random intercept does not give. Name the groups with cluster= instead": (
            options.group
        ),
        "a model without an offset. Put that column in the formula instead": options.offset,
    }
    for need, applies in refusals.items():
        if applies:
            raise LogitReportError(f"A propensity analysis needs {need}.")
    return Grouping.of(study.exposure)


@once
def score_models(model: FittedModel) -> list[FittedModel]:
    """The logistic regression of the exposure on the other terms, in each imputed copy."""
    arms, terms = arms_of(model), study_of(model).stages[-1]
    options = model.options.changed(method="ml", solver="preconditioned", **dict.fromkeys(_DROPPED))
    fits = []
    for copy in model.copies:
        rows = copy.rows.map(partial(_with_exposure_as_outcome, arms))
        dataset = replace(copy.dataset, options=options, outcome=arms.levels).of_rows(rows)
        fits.append(fit_rows(dataset, rows, terms, intercept=True))
    return fits


@once
def scored_rows(model: FittedModel, approach: str) -> list[Source[Scored]]:
    """One source for each imputed copy."""
    require_choice("approach", approach, APPROACHES)
    if approach == "match":
        _require_matchable(model)
    sources = []
    for fit in score_models(model):
        weigh = partial(_if_matched, pairs(fit)) if approach == "match" else partial(_weights, approach)
        source = fit.blocks.map(partial(_scored, fit.equations, weigh))
        if fit.separation:
            _require_positivity(model, fit, source, approach)
        sources.append(source)
    return sources


@once
def pairs(fit: FittedModel) -> Pairs:
    """Match the rows of one of the `score_models`."""
    parts = fit.blocks.sum(partial(_for_matching, fit.equations))
    position, exposed, events, log_odds = map(np.concatenate, zip(*parts, strict=True))
    places = pairs_of(log_odds, exposed == 1)
    is_matched = np.bincount(position[places].ravel(), minlength=position.max() + 1) > 0
    return Pairs(events[places], log_odds[places], is_matched)


def _with_exposure_as_outcome(arms: Grouping, rows: Rows) -> Rows:
    return replace(rows, y=arms.codes(rows).astype(rows.y.dtype), roles={**rows.roles, "outcome": rows.y})


def _log_odds(equations: Equations, block: Block) -> Array:
    """The logit of each row's score, which is infinite where the covariates decide the exposure."""
    (log_odds,) = equations.of(block)
    return np.asarray(np.where(np.abs(log_odds) == CERTAIN, log_odds * np.inf, log_odds))


def _scored(equations: Equations, weigh: Callable[[Rows, Array], Array], block: Block) -> Scored:
    log_odds = _log_odds(equations, block)
    return Scored(block, log_odds, weigh(block.rows, log_odds))


def _weights(approach: str, rows: Rows, log_odds: Array) -> Array:
    if_unexposed, if_exposed = WEIGHTINGS[approach](expit(log_odds))
    return np.where(rows.y == 1, if_exposed, if_unexposed)


def _if_matched(matched: Pairs, rows: Rows, log_odds: Array) -> Array:
    return np.asarray(matched.is_matched[rows.position], float)


def _for_matching(equations: Equations, block: Block) -> list[tuple[Array, ...]]:
    return [(block.rows.position, block.rows.y, block.rows.roles["outcome"], _log_odds(equations, block))]


def _require_matchable(model: FittedModel) -> None:
    options = model.options
    if options.counts or options.trials:
        reason = "pairs single observations, but with counts= or trials= a row stands for several"
    elif options.cluster or options.is_survey:
        reason = "makes pairs across clusters and across sampling weights, so its errors would not be valid"
    else:
        return
    raise LogitReportError(f"Matching {reason}. Weight by the score instead, with 'att' or 'overlap'.")


def _require_positivity(model: FittedModel, fit: FittedModel, source: Source[Scored], approach: str) -> None:
    """Under separation some scores are 0 or 1, and nobody in the other arm is like those rows."""
    certain, total = source.sum(_certain_and_total)
    is_complete = certain.sum() == total
    # The effect in everyone needs counterparts for all rows, and that in the exposed only for the exposed.
    if is_complete or (approach == "ate" and certain.any()) or (approach == "att" and certain[1]):
        finite = np.isfinite(fit.estimates[0])
        causes = [each.name for each in displayed(fit) if not finite[fit.places_of(each.terms)].all()]
        remedy = "" if is_complete else " To estimate the effect among the others, choose 'overlap'."
        raise LogitReportError(
            f"The exposure {model.options.exposure!r} is predicted perfectly by {listed(causes)} in "
            f"{certain.sum():,.0f} of {total:,.0f} observations, so the scores do not overlap.{remedy} Leave "
            "out a covariate that is no confounder, or restrict the rows with subset=."
        )


def _certain_and_total(scored: Scored) -> tuple[Array, float]:
    frequencies = scored.block.rows.frequencies
    return np.bincount(scored.arms, frequencies * np.isinf(scored.log_odds), 2), float(frequencies.sum())
