"""The sections that lead from the Hessian to standard errors, tests and odds ratios."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from logit_report.inference.estimates.contrasts import readable_unit
from logit_report.report.document.elements import Element, Maths, Paragraph
from logit_report.report.textbook import notation
from logit_report.report.textbook.derivations import derivation
from logit_report.report.textbook.lesson import Coefficient, Lesson
from logit_report.report.textbook.notation import abreast, fraction, number, operand, product
from logit_report.report.wording import numerals
from logit_report.support.distributions import critical_z
from logit_report.support.linalg import Array

_variance = partial(number, decimals=0)


def hessian(lesson: Lesson) -> Iterator[Element]:
    model, information, size = lesson.model, _hessian(lesson), len(lesson.model.design.estimable)
    yield lesson.say(lesson.variant("hessian"), size=size, count=model.family.equations)
    shown = {"H": information}
    if model.is_multinomial:
        numbers = range(1, model.family.equations + 1)
        blocks = np.array([[f"H_{{{a},{b}}}" for b in numbers] for a in numbers])
        within = r"H_{k,k} = X^T\,\text{diag}(p_k (1 - p_k))\,X"
        between = r"H_{k,l} = -X^T\,\text{diag}(p_k\,p_l)\,X"
        yield Maths([f"H = {notation.matrix(blocks, str)}", abreast(within, between)])
        if notation.is_abridged(information):
            shown = {"H_{1,1}": information[:size, :size], "H_{1,2}": information[:size, size : 2 * size]}
    elif model.is_ordinal:
        entry = r"H_{j,l} = -\frac{\partial^2 \ell}{\partial \gamma_j\,\partial \gamma_l}"
        yield Maths([entry, r"\gamma = (\beta, \theta)"])
    else:
        yield Maths([abreast("H = X^T W X", r"W = \text{diag}(p_i (1 - p_i))")])
    show = partial(number, digits=_matrix_digits(information), decimals=0)
    yield Maths([f"{name} = {notation.matrix(part, show)}" for name, part in shown.items()], worked=True)
    yield lesson.say("hessian_meaning")
    if not model.is_ordinal:
        yield derivation(lesson, lesson.variant("hessian"))


def covariance(lesson: Lesson) -> Iterator[Element]:
    information, variances = _hessian(lesson), _covariance(lesson)
    show = partial(number, digits=_matrix_digits(information), decimals=0)
    lines = [f"V = {notation.matrix(variances, _variance)}"]
    if len(information) == 1:
        lines = [f"V = {fraction(1, show(information[0, 0]))} = {_variance(variances[0, 0])}"]
    elif len(information) == 2:
        (a, b), (_, d) = ([operand(show(value)) for value in row] for row in information)
        determinant = rf"{a} \times {d} - {b}^2"
        for c, other in zip(lesson.coefficients, (d, a), strict=True):
            variance = _variance(c.estimate.error**2)
            lines.append(rf"\text{{Var}}({c.hat}) = {fraction(other, determinant)} = {variance}")
    yield lesson.say("covariance")
    yield Maths([r"V = H^{-1}"])
    yield Maths(lines, worked=True)
    yield lesson.say("covariance_meaning")
    yield derivation(lesson, "covariance")


def errors(lesson: Lesson) -> Iterator[Element]:
    yield lesson.say("errors")
    yield Maths([r"\text{SE}_j = \sqrt{V_{j,j}}"])
    roots = ((c.symbol(r"\text{SE}"), c.estimate.error) for c in lesson.worked)
    lines = [rf"{name} = \sqrt{{{_variance(root**2)}}} = {number(root)}" for name, root in roots]
    yield Maths(lines, worked=True)
    yield lesson.say("errors_meaning")
    if len(lesson.worked) < len(lesson.coefficients):
        sentence = lesson.text("first_few", shown=len(lesson.worked), count=len(lesson.coefficients))
        yield Paragraph(lesson.pointing(sentence, "tables_all"), "aside")


def wald_tests(lesson: Lesson) -> Iterator[Element]:
    yield lesson.say("wald_null")
    yield Maths([abreast(r"H_0:\; \beta_j = 0", r"H_1:\; \beta_j \ne 0")])
    yield lesson.say("wald")
    yield Maths(
        [abreast(r"Z_j = \frac{\hat{\beta}_j}{\text{SE}_j}", r"\chi^2 = Z_j^2", r"P = 2\,\Phi(-{|Z_j|})")]
    )
    lines = []
    for c in (coefficient for coefficient in lesson.worked if not coefficient.is_cut):
        z, p_value = c.estimate.statistic, c.estimate.p_value
        quotient, shown = fraction(lesson.number(c.estimate.value), number(c.estimate.error)), number(z, 4, 3)
        tail = f"= {p_value:.3f}" if p_value >= 0.001 else "< 0.001"
        square = rf"\chi^2 = {operand(shown)}^2 = {z**2:.2f}"
        chance = rf"P = 2\,\Phi(-{shown.lstrip('-')}) {tail}"
        lines.append(abreast(f"{c.symbol('Z')} = {quotient} = {shown}", square, chance))
    if lines:
        yield Maths(lines, worked=True)
    yield lesson.say("wald_meaning", alpha=numerals.plain(1 - lesson.level))


def odds_ratios(lesson: Lesson) -> Iterator[Element]:
    z = f"{critical_z(lesson.level):.3f}"
    yield lesson.say("ratios", level=lesson.numerals.confidence, z=z)
    limits = rf"\text{{CI}} = e^{{\hat{{\beta}}_j \pm {z}\,\text{{SE}}_j}}"
    yield Maths([abreast(r"\text{OR}_j = e^{\hat{\beta}_j}", limits)])
    slopes = [coefficient for coefficient in lesson.worked if coefficient.index]
    for c in slopes or [coefficient for coefficient in lesson.worked if not coefficient.is_cut]:
        unit = unit_of(lesson, c)
        value, error = unit * c.estimate.value, unit * c.estimate.error
        margin = critical_z(lesson.level) * error
        if abs(value) + margin > 200:
            continue
        scaled = "{}" if unit == 1 else rf"{notation.operand(notation.exact(unit))} \times ({{}})"
        beta, spread = lesson.number(c.estimate.value), product(z, number(c.estimate.error))
        powers = [scaled.replace("{}", text) for text in (beta, f"{beta} - {spread}", f"{beta} + {spread}")]
        ratio, low, high = (
            rf"e^{{{power}}} = {number(math.exp(value + shift), 4, 3)}"
            for power, shift in zip(powers, (0, -margin, margin), strict=True)
        )
        yield Maths([c.symbol(r"\text{OR}") + f" = {ratio}", abreast(low, high)], worked=True)
        yield _ratio_meaning(lesson, c, unit, value, margin)
    yield derivation(lesson, "ratio")


def global_tests(lesson: Lesson) -> Iterator[Element]:
    figures, model = lesson.statistics, lesson.model
    if not figures["lr_df"] > 0:
        yield lesson.say("no_global")
        return
    null, fitted, statistic = (number(figures[name]) for name in ("null_loglik", "loglik", "lr_statistic"))
    yield lesson.say("global_null")
    yield Maths([rf"H_0:\; \beta_{{{lesson.k}j}} = 0 \quad (j \ge 1)"])
    yield lesson.say("global")
    rules = [r"G = 2\,(\ell - \ell_0)", r"R^2 = 1 - \frac{\ell}{\ell_0}"]
    if not model.options.offset:
        rules.insert(0, r"\ell_0 = \sum_k n_k\,\ln\,\frac{n_k}{n}")
    yield Maths([abreast(*rules)])
    terms = [
        rf"{count} \times \ln({count} / {model.dataset.nobs})"
        for count in map(notation.exact, model.dataset.frequency)
    ]
    lines = [] if model.options.offset or len(terms) > 10 else notation.sum_lines(r"\ell_0", terms, null)
    lines += [
        rf"G = 2 \times ({fitted} - {operand(null)}) = {statistic}",
        rf"R^2 = 1 - \frac{{{fitted}}}{{{null}}} = {number(figures['mcfadden_r2'])}",
    ]
    yield Maths(lines, worked=True)
    key = "global_clear" if figures["lr_p_value"] < 1 - lesson.level else "global_unclear"
    yield lesson.say(key, df=int(figures["lr_df"]), p=lesson.numerals.p_phrase(figures["lr_p_value"]))
    yield lesson.say("three_tests")


def _covariance(lesson: Lesson) -> Array:
    estimable = lesson.model.estimable
    return np.asarray(lesson.results.covariance().to_numpy()[np.ix_(estimable, estimable)])


def _hessian(lesson: Lesson) -> Array:
    """The Hessian of the negative log-likelihood, with respect to the formula's own coefficients."""
    model, basis = lesson.model, lesson.model.fitted.likelihood.basis
    to_working = basis @ np.linalg.inv(model.to_parameters[model.estimable] @ basis)
    return np.asarray(to_working.T @ model.fitted.curvature @ to_working)


def _matrix_digits(information: Array) -> int:
    """The digits to print, so that the inverse of the printed Hessian matches the covariance."""
    if notation.is_abridged(information):
        return 4
    unit = information.diagonal() ** -0.5
    return int(np.clip(4 + np.log10(np.linalg.cond(information * np.outer(unit, unit))), 4, 15) + 0.5)


def unit_of(lesson: Lesson, coefficient: Coefficient) -> float:
    alone = (p for p in lesson.displayed if p.is_linear and not p.levels and len(p.terms) == 1)
    own = next((p for p in alone if coefficient.column in p.terms[0].columns), None)
    return readable_unit(lesson.model, own) if own else 1.0


def _ratio_meaning(
    lesson: Lesson, coefficient: Coefficient, unit: float, value: float, margin: float
) -> Element:
    names, kind = lesson.names, kind_of(lesson, coefficient)
    ratio, low, high = lesson.numerals.ratios(value, value - margin, value + margin)
    fields = {"name": names.column(coefficient.column), "amount": numerals.plain(unit)}
    fields["reference"] = reference_of(lesson, coefficient) if kind == "level" else ""
    sentence = lesson.text(f"ratio_{kind}", ratio=ratio, target=names.target(coefficient.equation), **fields)
    if kind == "entangled":
        sentence = lesson.pointing(sentence, "tables_together")
    verdict = "excludes_one" if abs(value) > margin else "includes_one"
    return Paragraph(f"{sentence} {lesson.text(verdict, limits=lesson.numerals.limits(low, high))}")


def kind_of(lesson: Lesson, coefficient: Coefficient) -> str:
    """Says what the exponential of a coefficient means.

    It is the "baseline" odds, or the odds ratio of one "unit" or of one "level". It is "entangled" if its
    variable has other terms too, as in an interaction or a spline, so that it means nothing alone.
    """
    coding = lesson.model.design.coding
    pieces = coding.pieces[coefficient.column]
    owners = [p for p in lesson.displayed if any(coefficient.column in t.columns for t in p.terms)]
    if not coefficient.index or (pieces[0][0].levels and not coding.intercept):
        return "baseline"
    if len(owners) > 1 or len(owners[0].terms) > 1 or len(pieces[0][0].suffixes) > 1:
        return "entangled"
    return "level" if pieces[0][0].levels else "unit"


def reference_of(lesson: Lesson, coefficient: Coefficient) -> str:
    factor = lesson.model.design.coding.pieces[coefficient.column][0][0]
    assert factor.levels
    return lesson.names.level(factor.expression, factor.levels.labels[0])
