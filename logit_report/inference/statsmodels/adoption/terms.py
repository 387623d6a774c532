"""Fits the terms of a statsmodels model, in the user's own words wherever those give the same columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Block
from logit_report.errors import ConvergenceError, LogitReportError
from logit_report.estimation.fitting import fit_models
from logit_report.estimation.model import FittedModel
from logit_report.formula.parser import parse, quoted
from logit_report.inference.statsmodels.adoption.peer_results import Translation, outcome_name
from logit_report.options import Options
from logit_report.support.linalg import Array

_ROLE_NAMES = {"cluster": "group", "matched": "group"}


@dataclass(frozen=True)
class TheirTerm:
    factors: tuple[str, ...]  # They are in our formula language, and absent if that cannot say them.
    columns: range

    @property
    def is_calculated(self) -> bool:
        return any(re.match(r"(?![CQ]\()[\w.]+\(", factor) for factor in self.factors)


@dataclass(frozen=True)
class TheirDesign:
    matrix: Array  # It has the shape rows × columns.
    names: Sequence[str]
    intercept: int | None  # This is the place of the column of ones.
    terms: Sequence[TheirTerm]
    table: pd.DataFrame  # This has the variables that the terms name, on the rows that were fitted.
    outcome: str
    rows_dropped: int
    is_formula: bool
    frame: pd.DataFrame | None  # This has all the user's columns, if a formula brought them along.

    def name_of(self, values: Any) -> str | None:
        """Find the user's name for an offset, a weight or a group.

        A series keeps its name through a calculation such as np.log, so a column's name needs its values.
        """
        columns = {} if self.frame is None else dict(self.frame.items())
        same = [name for name, column in columns.items() if np.array_equal(column.to_numpy(), values)]
        own = getattr(values, "name", None)
        if same:
            return str(own if own in same else same[0])
        return None if own is None or own in columns else str(own)


@dataclass(frozen=True)
class Refit:
    model: FittedModel
    places: Mapping[int, int]  # This gives the place of each of our columns among statsmodels'.
    plain: Sequence[TheirTerm]  # These terms were taken as ready-made columns of numbers.


def their_design(peer: Any, functions: Mapping[str, Any]) -> TheirDesign:
    rows = len(peer.endog)
    matrix = np.empty((rows, 0)) if peer.exog is None else np.asarray(peer.exog, float)
    names = [str(name) for name in peer.exog_names[: matrix.shape[1]]]
    intercept = next((k for k, column in enumerate(matrix.T) if column[0] == 1 and np.all(column == 1)), None)
    spec: Any = getattr(peer.data, "model_spec", None) or getattr(peer.data, "design_info", None)
    frame = _fitted_rows(peer) if spec else None
    table = pd.DataFrame(index=pd.RangeIndex(rows) if peer.data.row_labels is None else peer.data.row_labels)
    if frame is None:
        terms = [TheirTerm((), range(k, k + 1)) for k in range(len(names)) if k != intercept]
    else:
        terms = []
        for term, place in spec.term_slices.items():
            columns = range(place.start, place.stop)
            if columns and list(columns) != [intercept]:
                factors = [_carried(spec, factor, frame, table, functions) for factor in term.factors]
                terms.append(TheirTerm(tuple(factors) if all(factors) else (), columns))
    dropped = len(getattr(peer.data, "missing_row_idx", ()))
    return TheirDesign(matrix, names, intercept, terms, table, outcome_name(peer), dropped, bool(spec), frame)


def _fitted_rows(peer: Any) -> pd.DataFrame | None:
    """Return the user's table without the rows that statsmodels dropped, or None if those are unknown."""
    with suppress(AttributeError, IndexError, TypeError, ValueError):
        given = peer.data.frame
        frame = given.to_pandas() if hasattr(given, "to_pandas") else pd.DataFrame(given)
        if len(frame) != len(peer.endog):
            frame = frame.iloc[np.delete(np.arange(len(frame)), peer.data.missing_row_idx)]
        if len(frame) == len(peer.endog):
            return frame
    return None


def _carried(
    spec: Any, factor: Any, frame: pd.DataFrame, table: pd.DataFrame, functions: Mapping[str, Any]
) -> str:
    """Copy the factor's variables to `table`, and give its text. That is empty if we cannot read it."""
    if hasattr(spec, "factor_infos"):  # patsy
        text, levels = factor.name(), spec.factor_infos[factor].categories
    else:  # formulaic
        text, levels = factor.expr, spec.encoder_state.get(factor.expr, (None, {}))[1].get("categories")
    if text in frame.columns:
        text = quoted(text)
    try:
        ((expression,),) = parse(f"_ ~ {text}", functions).terms
    except (LogitReportError, ValueError):
        return ""
    if not set(expression.variables) <= set(frame.columns):
        return ""
    for name in expression.variables:
        if name not in table:
            table[name] = frame[name].array
    column, reference = expression.column, expression.reference
    if column is None or levels is None:
        return str(text)
    # We might sort text in another order, and so change the reference.
    if frame[column].dtype.kind not in "biuf":
        table[column] = pd.Categorical(frame[column].to_numpy(), categories=list(levels))
    if isinstance(reference, int) and reference not in levels:  # patsy then takes it for a level's place.
        return f"C({quoted(column)}, Treatment({pd.Index(levels).tolist()[reference]!r}))"
    return str(text)


def refit(design: TheirDesign, translation: Translation, options: Mapping[str, Any]) -> Refit:
    """Fit the model. A term whose columns differ from statsmodels' is replaced by statsmodels' columns."""
    plain = [term for term in design.terms if not term.factors]
    while True:
        try:
            model = _fit(design, plain, translation, options)
        except LogitReportError as error:
            # A calculation may be beyond our formulas. Any other refusal is of the model itself, and stands.
            calculated = [term for term in design.terms if term.is_calculated and term not in plain]
            if isinstance(error, ConvergenceError) or not calculated:
                raise
            plain += calculated
            continue
        places = _places(model, design)
        lost = [term for term in design.terms if not set(term.columns) <= set(places.values())]
        if not lost and all(column in places for term in model.terms for column in term.columns):
            return Refit(model, places, plain)
        if len(plain) == len(design.terms):
            raise LogitReportError("statsmodels' columns could not be rebuilt. Fit its data with fit().")
        newly = [term for term in lost if term not in plain]
        plain = [*plain, *newly] if newly else list(design.terms)


def _fit(
    design: TheirDesign, plain: Sequence[TheirTerm], translation: Translation, given: Mapping[str, Any]
) -> FittedModel:
    options = {"missing": [], **translation.options, **given}
    columns = {} if len(plain) == len(design.terms) else dict(design.table.items())
    texts = []
    for term in design.terms:
        if term in plain:
            texts += [quoted(_add(columns, design.names[k], design.matrix[:, k])) for k in term.columns]
        else:
            texts.append(":".join(term.factors))
    outcome = _add(columns, design.outcome, translation.outcome)
    for role, values in translation.columns.items():
        name = design.name_of(values) or _ROLE_NAMES.get(role, role)
        options[role] = _add(columns, name, np.asarray(values))
    if design.intercept is None and not {"ordinal", "matched"} & options.keys():
        texts.append("0")
    table = pd.DataFrame({name: getattr(v, "array", v) for name, v in columns.items()}, copy=False)
    formula = f"{quoted(outcome)} ~ {' + '.join(texts) or 1}"
    return fit_models([formula], table.set_axis(design.table.index), Options.of(options))[0]


def _add(columns: dict[Any, Any], name: str, values: Any) -> str:
    """Add a column under a name that is still free, and return that name."""
    name = name.replace("`", "")
    while name in columns:
        name += "_"
    columns[name] = values
    return name


def _places(model: FittedModel, design: TheirDesign) -> dict[int, int]:
    """Find our columns among statsmodels' by value, since patsy and formulaic name them differently."""
    probe = np.random.default_rng(0).normal(size=len(design.matrix))
    ours, theirs, sizes = model.blocks.sum(partial(_fingerprints, model, design.matrix, probe))
    places: dict[int, int] = {}
    for column, name in enumerate(model.design.coding.names):
        same: Iterable[int] = np.flatnonzero(np.abs(theirs - ours[column]) <= 1e-10 * sizes).tolist()
        free = [place for place in same if place not in places.values()]
        if free:
            places[column] = min(free, key=lambda place: design.names[place] != name)
    return places


def _fingerprints(
    model: FittedModel, matrix: Array, probe: Array, block: Block
) -> tuple[Array, Array, Array]:
    """Sum our columns and theirs with random weights, and give the scale of the sums' rounding error."""
    positions = block.rows.position.astype(np.intp)
    mix, theirs = probe[positions], matrix[positions]
    ours = model.design.raw_matrix(block.unencoded()).transposed_times(mix[None])[0]
    return ours, mix @ theirs, np.abs(mix) @ np.abs(theirs)
