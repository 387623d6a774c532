"""Maximum likelihood, of independent rows or with a survey's weights."""

from __future__ import annotations

from dataclasses import replace
from typing import ClassVar

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.data.dataset import Dataset
from logit_report.encoding.encoder import Design
from logit_report.estimation.gaps import Gap, Gaps, Need
from logit_report.estimation.methods.base import Method, Optimum
from logit_report.estimation.solver.convergence import finished, maximise, require_convergence
from logit_report.estimation.solver.plain import descend_from_zero
from logit_report.estimation.solver.problem import Problem
from logit_report.options import Options
from logit_report.support.notes import Note


class MaximumLikelihood(Method):
    name: ClassVar[str] = "likelihood"
    added_to_cells: ClassVar[float | None] = 0.0

    def estimate(self, dataset: Dataset, design: Design, blocks: Source[Block]) -> Optimum:
        return maximum_of(Problem.of(dataset, design, blocks))

    def null_loss(self, dataset: Dataset) -> float | None:
        weights = dataset.weights
        return None if dataset.options.offset else float(-weights @ np.log(weights / weights.sum()))


class PseudoLikelihood(MaximumLikelihood):
    name: ClassVar[str] = "pseudo_likelihood"
    added_to_cells: ClassVar[float | None] = None
    gaps: ClassVar[Gaps] = {
        Need.LOGLIK: Gap("survey_likelihood"),
        Need.CRITERIA: Gap("survey_likelihood"),
    }

    def applies(self, options: Options) -> bool:
        return options.is_survey

    def estimate(self, dataset: Dataset, design: Design, blocks: Source[Block]) -> Optimum:
        options, notes = dataset.options, []
        if options.weights or options.fpc:
            key = "weights" if options.weights else "fpc_weights"
            notes.append(Note(key, variable=options.weights or options.fpc))
        optimum, figures = super().estimate(dataset, design, blocks), {}
        if notes:
            total = dataset.weights.sum()
            squares = blocks.sum(lambda block: np.sum(block.rows.weights**2 / block.rows.frequencies))
            figures = {"weighted_nobs": total * dataset.mean_weight, "effective_nobs": total**2 / squares}
        return replace(optimum, notes=notes, figures=figures)


def maximum_of(problem: Problem) -> Optimum:
    design, likelihood, null_beta = problem.design, problem.likelihood, problem.null_beta
    if problem.dataset.options.solver == "plain":
        plain = descend_from_zero(problem, likelihood, may_be_separated=True)
        point, history = plain.descent.point, plain.descent.history
        return Optimum(design, likelihood, null_beta, point, history, plain.separation, plain.learning_rate)
    descent, separation = maximise(likelihood, problem.start(), null_beta, problem.max_steps)
    require_convergence(descent, problem.dataset)
    point = finished(separation.limit if separation else likelihood, descent.point)
    return Optimum(design, likelihood, null_beta, point, descent.history, separation)
