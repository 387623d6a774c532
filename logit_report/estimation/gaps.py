"""What a result can need of a fit, and why some fits cannot give it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto


class Need(Enum):
    ROWS = auto()  # those that were fitted, which a loaded model lacks
    LOGLIK = auto()
    CRITERIA = auto()  # AIC, BIC and pseudo-R²
    LR_TESTS = auto()  # and profile intervals
    SCORE_TESTS = auto()
    NESTED_TESTS = auto()  # between two fits
    PROBABILITIES = auto()
    INDEPENDENT_ROWS = auto()  # for the bootstrap, and shortcuts that treat rows alike
    INFLUENCE = auto()
    PEER = auto()  # a model in statsmodels to cross-check with
    FIRTH = auto()  # Firth's method as a way out of separation


@dataclass(frozen=True)
class Gap:
    """A report prints the catalogues' sentence `gap.KEY`; a method that is called refuses with `message`."""

    key: str
    message: str = ""


Gaps = Mapping[Need, Gap]


NO_FIRTH = Gap("no_firth")


def needs_rows(what: str) -> str:
    return (
        f"{what} needs the rows that the model was fitted to, and a saved model has none. Fit the model "
        "again, or judge it on new rows with evaluate()."
    )
