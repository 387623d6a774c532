"""What each incomplete variable's imputation model holds.

An association that the model leaves out is absent from the imputed values, and so comes out too weak. The
model therefore holds the outcome, the design, every other variable, the formula's terms, and the curve and
the interactions that a study of an exposure goes on to test.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Memory
from logit_report.data.cleaning.declarations import is_measurement
from logit_report.data.dataset import Dataset
from logit_report.data.levels import Levels, raw_values
from logit_report.encoding.coding import Term, code
from logit_report.encoding.encoder import Design
from logit_report.encoding.factors import Factor
from logit_report.encoding.transforms import learn
from logit_report.errors import LogitReportError
from logit_report.estimation.imputation.deduction import Deduced
from logit_report.estimation.single import Terms
from logit_report.formula.expressions import Call, ColumnRef, Constant
from logit_report.formula.learnt import bands_of
from logit_report.formula.parser import Expression
from logit_report.support import limits
from logit_report.support.linalg import Array
from logit_report.support.names import fold_name

_MOST_LEVELS = 50  # A variable with more levels is not imputed.
_PILOT_ROWS = 400


@dataclass(frozen=True)
class Models:
    """One design has the columns of all variables' models, and `terms` lists those of each variable's.

    `columns` holds the outcome, the offset and the log weight, under names that no table can have.
    """

    design: Design
    columns: Mapping[str, Array]
    terms: Mapping[str, Sequence[Term]]
    categorical: set[str]

    def predictors(self, names: Collection[str], barred: Set[str]) -> list[int]:
        """List the design's columns in these variables' models, apart from any with a `barred` variable."""
        terms = (term for name in names for term in self.terms.get(name, ()))
        return sorted({0, *(k for term in terms if barred.isdisjoint(term.variables) for k in term.columns)})

    def involving(self, names: Collection[str]) -> tuple[Array, Design]:
        """List the columns that change with these variables, and give a design that builds only those."""
        terms = (term for term in self.design.coding.terms if not set(names).isdisjoint(term.variables))
        own = {column for term in terms for column in term.columns}
        products = tuple(product for product in self.design.dense if own.intersection(product.columns))
        return np.concatenate([product.columns for product in products]), replace(self.design, dense=products)


def imputation_models(dataset: Dataset, filled: Rows, deduced: Deduced, terms: Terms) -> Models:
    """`filled` has any values in its gaps, and `terms` are the formula's."""
    mains = _main_effects(dataset, filled.keeping(deduced.rows.columns), terms)
    for name in deduced.gaps:
        if len(mains[name].levels or ()) > _MOST_LEVELS:
            raise LogitReportError(
                f"{name!r} has gaps and more than {_MOST_LEVELS} levels, which is too many to impute. "
                "Group its levels, or leave it out."
            )
    numbers = {"~outcome": filled.y, "~offset": filled.offset, "~weight": _log_weights(filled)}
    columns = {name: values for name, values in numbers.items() if values is not None}
    own = {name: _factor(name, values, name == "~outcome") for name, values in columns.items()}
    analysed = [*terms, *_tested_terms(dataset, filled, mains, terms)]
    shared = [*((factor,) for factor in (*own.values(), *mains.values())), *analysed]
    # A weighted odds ratio averages over effects that may differ with the weight.
    by_weight = [own["~weight"]] if "~weight" in own else []
    crossed = {
        name: [(own["~outcome"], other) for other in (*by_weight, *_moderators(name, analysed))]
        for name in deduced.gaps
    }
    every = dict.fromkeys([*shared, *(term for some in crossed.values() for term in some)])
    pilot = filled.setting(columns).take(slice(0, None, len(filled) // _PILOT_ROWS + 1))
    design = Design.of(code(sorted(every, key=len), True, 1), pilot, 0)
    held = {}
    for name in deduced.gaps:
        usable = {*shared, *crossed[name]}
        held[name] = [t for t in design.coding.terms if t.factors in usable and name not in t.variables]
        if sum(len(term.columns) for term in held[name]) * len(mains[name].levels or [0]) > limits.PARAMETERS:
            raise LogitReportError(f"The model that imputes {name!r} is too large. Group its levels.")
    return Models(design, columns, held, {name for name in deduced.gaps if mains[name].levels})


def _log_weights(rows: Rows) -> Array | None:
    return None if rows.weight is None or not np.ptp(rows.weight) else np.log(rows.weight)


def _main_effects(dataset: Dataset, rows: Rows, terms: Terms) -> dict[str, Factor]:
    """Each variable enters by itself as it does in the formula, or as categories if it has two values."""
    plain = {factor.expression.column: factor for term in terms for factor in term}
    mains = {}
    for name, values in rows.columns.items():
        has_levels = dataset.all_variables[name].levels is not None or name in dataset.options.levels
        is_categorical = has_levels or len(np.unique(values)) <= 2
        own = plain.get(name)
        is_usable = own and (own.levels or not is_categorical)
        mains[name] = own if own and is_usable else _factor(name, values, is_categorical)
    return mains


def _factor(name: str, values: Array, is_categorical: bool) -> Factor:
    keys = np.unique(values).tolist() if is_categorical else []
    levels = Levels.of(keys, keys, name, None) if len(keys) > 1 else None
    return Factor(Expression(name, ColumnRef(name)), levels)


def _tested_terms(
    dataset: Dataset, rows: Rows, mains: Mapping[str, Factor], terms: Terms
) -> Iterator[tuple[Factor, ...]]:
    """Give the exposure's spline, and its product with each subgroup variable."""
    wanted = fold_name((dataset.options.exposure or "").strip("` "))
    parts = dataset.formula.expressions
    names = (name for part in parts for name in part.variables if wanted in map(fold_name, (name, part.name)))
    if (name := next(names, None)) is None:
        return
    exposure = mains[name]
    if exposure.levels is None and (spline := _transformed("rcs", 4, name, rows)):
        yield (spline,)
    for part in dataset.subgroups:
        if name not in part.variables and (subgroup := _subgroup(dataset, part, rows, mains, terms)):
            yield from ((subgroup,), (exposure, subgroup))


def _subgroup(
    dataset: Dataset, part: Expression, rows: Rows, mains: Mapping[str, Factor], terms: Terms
) -> Factor | None:
    """Divide the rows as the analysis does: by a condition, the formula's bands, levels, or the median."""
    if part.column is None:
        with suppress(LogitReportError):  # A condition such as notna(x) has no value as a term.
            raw_values(part, rows)
            return Factor(part)
        return None
    bands = {one.variables: one for term in terms for one in term if bands_of(one.expression.node)}
    if part.variables in bands:
        return bands[part.variables]
    if (main := mains.get(part.column)) and main.levels:
        return main
    values = np.unique(rows.columns[part.column])
    if is_measurement(dataset.options, dataset.all_variables[part.column], values):
        return _transformed("quantiles", 2, part.column, rows)
    return _factor(part.column, values, is_categorical=True) if len(values) <= _MOST_LEVELS else None


def _transformed(transform: str, setting: int, name: str, rows: Rows) -> Factor | None:
    """Learn a transform of one variable, or give None if it has too few values for that."""
    part = Expression(f"{transform}({name})", Call(transform, None, (ColumnRef(name), Constant(setting))))
    try:
        part = replace(part, node=learn(part.node, Memory([rows]), part.name))
    except LogitReportError:
        return None
    width = len(np.atleast_2d(raw_values(part, rows.take(slice(1)))))
    return Factor(part, None, tuple(f"[{column}]" for column in range(width)))


def _moderators(name: str, terms: Terms) -> list[Factor]:
    """Find the factors that multiply this variable, with which its relation to the outcome varies."""
    products = (term for term in terms if any(name in factor.variables for factor in term))
    return list(dict.fromkeys(factor for term in products for factor in term if name not in factor.variables))
