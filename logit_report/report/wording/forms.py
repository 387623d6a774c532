"""Sentences of Methods on the variables that did not enter the model as they were measured."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from logit_report.encoding.factors import Factor
from logit_report.formula.arithmetic import text_of, tree_of
from logit_report.formula.expressions import Call, ColumnRef, Node
from logit_report.formula.learnt import Curve, bands_of, curve_of
from logit_report.formula.parser import Expression
from logit_report.report.wording.names import Names, cut_points, printable, transformation_of
from logit_report.report.wording.numerals import marks, plain


def covariate_forms(names: Names, factors: Iterable[Factor]) -> Iterator[str]:
    """Knots and cut points are printed as in the tables, so that the two cannot disagree."""
    for factor in factors:
        if found := _form(names, factor):
            key, subject, points = found
            yield names.words(
                f"methods.{key}",
                name=names.in_sentence(subject),
                points=names.with_unit(names.words.in_full(points), subject),
                count=len(factor.variables if key == "score" else factor.suffixes),
                call=printable(factor.name),
            )


def knots_of(names: Names, curve: Curve) -> list[str]:
    if curve.is_of_column and names.model.dataset.variables[str(curve.variable)].kind == "date":
        return [str(np.datetime64(round(day), "D")) for day in curve.knots]
    return marks(curve.knots) if curve.knots else []


def _form(names: Names, factor: Factor) -> tuple[str, Expression, list[str]] | None:
    """The sentence's key, what was transformed, and the knots, cut points or constant that were used."""
    node = factor.expression.node
    if not isinstance(node, Call):
        return None
    if curve := curve_of(node):
        return curve.kind, _expression(curve.argument), knots_of(names, curve)
    if bands := bands_of(node):
        is_weighted = bands.kind == "quantiles" and names.model.options.is_survey
        return (
            "weighted_quantiles" if is_weighted else bands.kind,
            _expression(node.arguments[0]),
            cut_points(bands),
        )
    if found := transformation_of(factor.expression):
        function, column, shift = found
        return f"{function}_shifted" if shift else function, _expression(column), [plain(shift)]
    if node.name == "mean" and factor.name in names.model.dataset.labels:
        return "score", factor.expression, []
    return None


def _expression(node: Node) -> Expression:
    return Expression(node.name if isinstance(node, ColumnRef) else text_of(tree_of(node), False), node)
