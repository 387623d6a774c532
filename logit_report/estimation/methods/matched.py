"""Conditional logit, for matched sets and for the subjects of a panel."""

from __future__ import annotations

from dataclasses import replace
from typing import ClassVar

import numpy as np

from logit_report.blocks.reducers import coded
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.data.dataset import Dataset
from logit_report.encoding import collinearity
from logit_report.encoding.encoder import Design
from logit_report.errors import LogitReportError, listed
from logit_report.estimation.gaps import NO_FIRTH, Gap, Gaps, Need
from logit_report.estimation.likelihood import MAX_STEPS
from logit_report.estimation.methods.base import Method, Optimum
from logit_report.estimation.methods.conditional_likelihood import Conditional
from logit_report.estimation.methods.rows_by_group import require_memory
from logit_report.estimation.solver.convergence import finished, maximise, require_convergence
from logit_report.estimation.solver.problem import hessian_cost, repaired
from logit_report.estimation.solver.warm_start import Start
from logit_report.families import Binary
from logit_report.options import Options
from logit_report.support.notes import Note

_NO_PROBABILITIES = Gap(
    "matched_probabilities",
    "Matching fixes how many cases each set has, so conditional logit has no intercept and gives no "
    "probabilities, nor anything that is made from them. Use its odds ratios.",
)


class ConditionalLogit(Method):
    name: ClassVar[str] = "conditional"
    estimates_intercept: ClassVar[bool] = False
    gaps: ClassVar[Gaps] = {
        Need.PROBABILITIES: _NO_PROBABILITIES,
        Need.INDEPENDENT_ROWS: _NO_PROBABILITIES,
        Need.INFLUENCE: Gap(
            "matched_influence",
            "Leverage and residuals belong to single rows, and conditional logit compares whole sets. To see "
            "what a set does to the estimates, refit without it, using subset=.",
        ),
        Need.FIRTH: NO_FIRTH,
    }

    def applies(self, options: Options) -> bool:
        return bool(options.matched)

    def estimate(self, dataset: Dataset, design: Design, blocks: Source[Block]) -> Optimum:
        name = dataset.options.matched
        _require_suitable(dataset, design, blocks)
        likelihood = Conditional(Binary(), blocks, design.width, hessian_cost(design, Binary(), dataset.nobs))
        informative = sum(sets.x.shape[2] for sets in likelihood.sets.blocks)
        if not informative:
            raise LogitReportError(
                f"No set in {name!r} has both outcomes, so there is nothing to compare within one. "
                "matched= needs the column that a case shares with its controls."
            )
        if not design.is_conditioned:
            design = collinearity.condition(design, likelihood.differences())
            if design.repairs:
                likelihood = replace(likelihood, blocks=repaired(design, blocks))
        if not design.estimable:
            raise LogitReportError(
                f"No predictor varies within a set of {name!r} that has both outcomes, so conditional logit "
                "has nothing to estimate. Add a predictor that does."
            )
        likelihood = replace(likelihood, free=np.eye(design.width)[:, design.estimable])
        zero = np.zeros(design.width)
        preconditioner = likelihood.at(zero, curvature=True).inverse
        assert preconditioner is not None
        steps = dataset.options.max_steps or MAX_STEPS
        descent, separation = maximise(likelihood, Start(zero, preconditioner), zero, steps)
        require_convergence(descent, dataset)
        point = finished(separation.limit if separation else likelihood, descent.point)
        total, events = _sets_and_events(blocks)
        notes = [Note("matched", variable=name, count=informative)]
        if total > informative:
            notes.append(Note("concordant", count=total - informative))
        figures = {
            "sets": informative,
            "uninformative_sets": total - informative,
            "events_per_parameter": events / len(design.estimable),
        }
        return Optimum(
            design, likelihood, zero, point, descent.history, separation, figures=figures, notes=notes
        )


def _sets_and_events(blocks: Source[Block]) -> tuple[int, float]:
    """The number of sets, and of observations with the rarer outcome in the sets that hold both outcomes."""
    parts = blocks.sum(lambda block: [block.rows.keeping([])])
    rows = Rows.joined(parts)
    sets, codes = coded(rows.roles["matched"])
    counts = np.bincount(2 * codes + rows.y, rows.frequency, 2 * len(sets)).reshape(-1, 2)
    return len(sets), float(counts[counts.all(axis=1)].sum(axis=0).min())


def _require_suitable(dataset: Dataset, design: Design, blocks: Source[Block]) -> None:
    require_memory(blocks, "matched=")
    if len(dataset.outcome) > 2:
        raise LogitReportError(
            f"matched= compares cases with controls, but {dataset.formula.outcome.name!r} has "
            f"{len(dataset.outcome)} values: {listed(dataset.outcome.labels)}. Choose two with subset=, "
            "or one event with I(y == ...)."
        )
    if 8 * dataset.nobs * design.width > dataset.options.memory_bytes:
        raise LogitReportError(
            f"matched= holds one row for each of the {dataset.nobs:,} observations, which needs more memory "
            "than is allowed. Raise memory=, or use fewer columns."
        )
