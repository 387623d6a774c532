"""What a result can need of a fit, and why some fits cannot give it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto


class Need(Enum):
    """A result asks `model.provides(need)`. A method or estimator lists the needs that it cannot meet."""

    ROWS = auto()  # A loaded model lacks the rows that were fitted.
    LOGLIK = auto()
    CRITERIA = auto()  # These are AIC, BIC and pseudo-R².
    LR_TESTS = auto()  # Profile intervals need the same.
    SCORE_TESTS = auto()
    NESTED_TESTS = auto()  # These compare the likelihoods of two fits.
    PROBABILITIES = auto()
    INDEPENDENT_ROWS = auto()  # Some shortcuts and paired tests treat all rows alike.
    INFLUENCE = auto()
    PEER = auto()  # statsmodels has a model to cross-check with.
    FIRTH = auto()  # Firth's method is available as a way out of separation.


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
