"""What an expression's transforms have learnt: to describe in a report, to save and to put back."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from logit_report.errors import LogitReportError
from logit_report.formula.bands import Bands, FixedBands, QuantileBands
from logit_report.formula.bases import (
    Basis,
    BSpline,
    CyclicSpline,
    NaturalSpline,
    OrthonormalPolynomials,
    Polynomial,
    Powers,
    RestrictedCubicSpline,
    Scaling,
)
from logit_report.formula.expressions import Call, ColumnRef, Node, variables_in

Learnt = Scaling | Basis | Bands

_CLASSES: dict[str, tuple[type[Learnt], ...]] = {
    **dict.fromkeys(("center", "scale", "standardize"), (Scaling,)),
    **dict.fromkeys(("cr", "cs"), (NaturalSpline,)),
    "poly": (OrthonormalPolynomials, Powers),
    "bs": (BSpline,),
    "cc": (CyclicSpline,),
    "rcs": (RestrictedCubicSpline,),
    "quantiles": (QuantileBands,),
    "cut": (FixedBands,),
}


@dataclass(frozen=True)
class Curve:
    """A spline or polynomial, with the expression that it is a function of."""

    basis: Basis
    argument: Node

    @property
    def kind(self) -> str:
        """The function's name: rcs, bs, cr, cc or poly."""
        return self.basis.kind

    @property
    def variable(self) -> str | None:
        """The column, if the argument uses only one."""
        first, *others = variables_in(self.argument)
        return None if others else first

    @property
    def is_of_column(self) -> bool:
        """It is false for `rcs(log(x), 4)`, whose knots and straight line are those of log(x)."""
        return isinstance(self.argument, ColumnRef)

    @property
    def knots(self) -> tuple[float, ...]:
        """The knots in rising order, with the boundary knots. A polynomial has none."""
        return () if isinstance(self.basis, Polynomial) else self.basis.knots

    @property
    def reference(self) -> float | None:
        """The value of the variable that the formula chose to compare others with."""
        return self.basis.reference if isinstance(self.basis, RestrictedCubicSpline) else None


def curve_of(node: Node) -> Curve | None:
    if isinstance(node, Call) and isinstance(node.function, Basis):
        return Curve(node.function, node.arguments[0])
    return None


def bands_of(node: Node) -> Bands | None:
    return node.function if isinstance(node, Call) and isinstance(node.function, Bands) else None


def state_of(node: Node) -> list[dict[str, Any]]:
    """What the expression's transforms have learnt, for JSON, from left to right and innermost first."""
    if not isinstance(node, Call):
        return []
    states = [state for argument in node.arguments for state in state_of(argument)]
    if isinstance(node.function, Learnt):
        learnt = asdict(node.function)
        lists = {key: list(value) for key, value in learnt.items() if isinstance(value, tuple)}
        states.append({"transform": node.name} | learnt | lists)
    return states


def restored(node: Node, states: Any) -> Node:
    """Put the states that `state_of` gave back into a freshly parsed expression, in place of learning."""
    try:
        if not isinstance(states, list):
            raise ValueError("the transforms are not a list")
        waiting = states[::-1]
        node = _filled(node, waiting)
        if waiting:
            raise ValueError("it has more transforms than its formula")
    except (ValueError, OverflowError) as error:
        raise LogitReportError(f"The saved model is damaged: {error}. Fit and save it again.") from None
    return node


def finite_number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r:.40} is not a finite number")
    return float(value)


def _filled(node: Node, waiting: list[Any]) -> Node:
    if not isinstance(node, Call):
        return node
    arguments = tuple(_filled(argument, waiting) for argument in node.arguments)
    if node.function is not None:
        return replace(node, arguments=arguments)
    try:
        return Call(node.name, _transform(node.name, waiting.pop() if waiting else None), arguments[:1])
    except ValueError as error:
        raise ValueError(f"in {node.name}(...), {error}") from None


def _transform(name: str, state: Any) -> Learnt:
    import msgspec  # Only a saved model needs it.

    if isinstance(state, dict) and state.get("transform") == name:
        for candidate in _CLASSES[name]:
            if state.keys() == {"transform", *(field.name for field in fields(candidate))}:
                json.dumps(state, allow_nan=False)  # This refuses numbers that are not finite.
                try:
                    return msgspec.convert(state, candidate)
                except msgspec.ValidationError as error:
                    raise ValueError(str(error)) from None
    raise ValueError("what it learnt is missing or incomplete")
