"""Writes out the linear predictor, so that nothing but arithmetic is needed to apply it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from logit_report.encoding.factors import Factor
from logit_report.estimation.model import Model
from logit_report.formula.arithmetic import (
    Pieces,
    Tree,
    argument_of,
    minus,
    plain_level,
    power,
    text_of,
    tree_of,
    within_band,
)
from logit_report.formula.bases import BSpline
from logit_report.formula.expressions import Call, Node, text_levels
from logit_report.formula.learnt import Curve, bands_of, curve_of
from logit_report.inference.estimates.summaries import Measurements, measurements
from logit_report.support.linalg import Array
from logit_report.support.memo import once

_FEWEST_DIGITS, _MOST_DIGITS = 8, 17


@dataclass(frozen=True)
class Equation:
    """The equation is the sum of each term times its coefficient. The term "" is the intercept."""

    terms: list[str]
    coefficients: Array  # There is a row for each equation. Separation gives ±inf or NaN.
    digits: int  # So many significant digits keep the sum within 10⁻⁶, even where large terms cancel.
    is_precise: bool  # This is False if no number of digits would do that.


@dataclass(frozen=True)
class _Atom:
    """An atom is something that a reader can work out. `shares` has its part in each design column."""

    text: str
    shares: Array
    size: float  # This is about the largest value that it takes.


@once
def equation_of(model: Model) -> Equation:
    design = model.design
    atoms = {factor: _atoms(factor, measurements(model)) for factor in design.factors}
    mixes: dict[tuple[str, ...], Array] = {}
    sizes: dict[tuple[str, ...], float] = {}
    for column in design.estimable:
        pieces = design.coding.pieces[column]
        held = [[(atom, atom.shares[k]) for atom in atoms[f] if atom.shares[k]] for f, k in pieces]
        for choice in product(*held):
            key = tuple(atom.text for atom, _ in choice if atom.text)
            mixes.setdefault(key, np.zeros(design.width))[column] += math.prod(share for _, share in choice)
            sizes[key] = math.prod(atom.size for atom, _ in choice)
    if not model.method.estimates_intercept:
        mixes.pop((), None)
    working = np.reshape(list(mixes.values()), (-1, design.width)) @ design.to_raw
    contrasts = np.kron(np.eye(model.family.equations), working)
    values = model.combine(contrasts, np.ones(len(contrasts), bool))[0].reshape(model.family.equations, -1)
    total = np.where(np.isfinite(values), np.abs(values), 0) @ [sizes[key] for key in mixes]
    digits = _FEWEST_DIGITS + math.floor(math.log10(max(total.max(), 1)))
    terms = [" × ".join(key) for key in mixes]
    return Equation(terms, values, min(digits, _MOST_DIGITS), digits <= _MOST_DIGITS)


def level_tests(factor: Factor) -> list[Tree]:
    """Return, for each level, the condition that a row has it."""
    levels, node = factor.levels, factor.expression.node
    assert levels is not None
    if isinstance(node, Call) and (bands := bands_of(node)):
        return [within_band(bands, tree_of(node.arguments[0]), int(key)) for key in levels.keys]
    tree = tree_of(node)
    if text_levels(node) is None and factor.expression.column is None:
        return [("==", tree, ("value", key)) for key in levels.keys.tolist()]
    return [("==", tree, ("value", plain_level(label))) for label in levels.labels]


def own_functions(node: Node) -> list[str]:
    """Return the names of the user's functions in an expression. No file or page can hold their code."""
    if not isinstance(node, Call):
        return []
    outer = [node.name.removesuffix("()")] if node.name.endswith("()") else []
    return list(dict.fromkeys(outer + [name for part in node.arguments for name in own_functions(part)]))


def _atoms(factor: Factor, known: Measurements) -> list[_Atom]:
    node, unit = factor.expression.node, np.eye(len(factor.levels or factor.suffixes))
    if factor.levels:
        return [
            _Atom(text_of(test), shares, 1) for test, shares in zip(level_tests(factor), unit, strict=True)
        ]
    if curve := curve_of(node):
        return _curve_atoms(curve, known.some_values(curve.argument))
    text, size = text_of(tree_of(node)), _largest(known.some_values(node))
    return [_Atom(text + suffix, shares, size) for suffix, shares in zip(factor.suffixes, unit, strict=True)]


def _curve_atoms(curve: Curve, x: Array) -> list[_Atom]:
    """Write a curve as its first piece's polynomial, plus what each knot adds from there on."""
    basis, pieces = curve.basis, Pieces.of(curve.basis)
    argument, origin = argument_of(basis, curve.argument), pieces.origins[0]
    atoms = [
        _Atom(_power_text(minus(argument, origin), k), shares, _largest(x - origin) ** k)
        for k, shares in enumerate(pieces.coefficients[0].T)
    ]
    for place, knot in enumerate(pieces.breaks):
        before, after = pieces.coefficients[place : place + 2]
        gap = knot - pieces.origins[place]
        for k in range(max(basis.degree + 1 - _broken_derivatives(curve, knot), 0), basis.degree + 1):
            continued = sum(
                math.comb(j, k) * gap ** (j - k) * before[:, j] for j in range(k, basis.degree + 1)
            )
            excess = "maximum", minus(argument, float(f"{knot:.15g}")), ("value", 0)
            text = _power_text(excess, k) if k else text_of((">=", argument, ("value", knot)))
            atoms.append(_Atom(text, after[:, k] - continued, _largest(x - knot) ** k))
    return atoms


def _broken_derivatives(curve: Curve, knot: float) -> int:
    """Count the derivatives that jump at a knot. A B-spline has one for each repeat, and none at a bound."""
    return curve.knots[1:-1].count(knot) if isinstance(curve.basis, BSpline) else 1


def _power_text(tree: Tree, exponent: int) -> str:
    return text_of(power(tree, exponent), bracketed=exponent == 1) if exponent else ""


def _largest(values: Array) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))
