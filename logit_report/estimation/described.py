"""The columns of `describe=`, which travel with a model's rows but are no part of the model.

They keep their gaps, also under imputation, so that naming one changes no estimate.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

from logit_report.blocks.rows import Rows
from logit_report.data.cleaning.variables import Variable
from logit_report.data.sample.roles import is_missing
from logit_report.data.sample.selection import pilot_rows
from logit_report.encoding.factors import Factor, learn_factors
from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel
from logit_report.formula.parser import Expression
from logit_report.support.linalg import Array
from logit_report.support.memo import once


@dataclass(frozen=True, eq=False)
class Described:
    """`factor` has the levels that the model's rows have, and `gaps` counts those rows that lack a value."""

    factor: Factor
    variable: Variable
    gaps: int

    def is_known(self, rows: Rows) -> Array:
        return ~is_missing(self.variable, rows.columns[self.variable.name])


@once
def described(model: FittedModel) -> list[Described]:
    return [described_column(model, part) for part in model.dataset.described]


def described_column(model: FittedModel, part: Expression) -> Described:
    dataset = model.dataset
    variable = dataset.other_variables[part.name]
    known = model.rows.expand(partial(_known_rows, variable))
    count, pilots = known.sum(lambda rows: (len(rows), pilot_rows(dataset.rows_used, rows))) or (0, [])
    if not count:
        raise LogitReportError(f"{part.name!r} has no value in any row used. Leave it out of describe=.")
    alone = replace(
        dataset,
        formula=replace(dataset.formula, terms=((part,),)),
        variables={part.name: variable},
        pilot=Rows.joined(pilots),
    )
    return Described(learn_factors(alone, known)[part.name], variable, dataset.other_gaps.get(part.name, 0))


def _known_rows(variable: Variable, rows: Rows) -> list[Rows]:
    rows = rows.keeping([variable.name])
    rows = rows.where(~is_missing(variable, rows.columns[variable.name]))
    return [rows] if len(rows) else []
