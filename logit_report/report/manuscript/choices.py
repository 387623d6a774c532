"""The choices of presentation that change a manuscript. The command asks for them before it fits anything."""

from __future__ import annotations

from logit_report.report.registry import RATIOS
from logit_report.report.tables import comparison

_OF_TABLE_ONE = ("by", "test")


def of_one_model(*, predicts: bool, has_exposure: bool) -> list[str]:
    own = ["bootstrap", "threshold"] if predicts else ["propensity"] if has_exposure else ["columns"]
    return [*RATIOS, *_OF_TABLE_ONE, *own]


def of_several_models(style: str | None) -> list[str]:
    return [*comparison.honoured(style), *_OF_TABLE_ONE]
