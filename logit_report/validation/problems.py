"""The fits that are compared with statsmodels: its own data sets, and seeded designs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from logit_report.inference.statsmodels.peers import shipped_data
from logit_report.support.linalg import Array

SHIPPED = (
    ("spector", "GRADE ~ GPA + TUCE + PSI"),
    ("anes96", "vote ~ logpopul + selfLR + age + educ + income"),
    ("anes96", "PID ~ logpopul + selfLR + age + educ + income"),
    ("fair", "I(affairs > 0) ~ rate_marriage + age + yrs_married + religious + C(occupation)"),
    ("fair", "rate_marriage ~ age + children + religious + educ"),
    ("modechoice", "choice ~ ttme + invc + invt + hinc + C(mode)"),
    ("randhie", "I(mdvis > 0) ~ lncoins + idp + lpi + fmde + physlm + disea + hlthg + hlthf + hlthp"),
)
ROWS = (60, 200, 1000, 3000)
PREDICTORS = (1, 2, 4, 8)
OUTCOMES = (2, 2, 2, 3, 4, 6)
CORRELATIONS = (0.0, 0.5, 0.9)
RARE_SHARE = 0.03
WIDEST_SCALE = 6  # Units range from 10⁻⁶ to 10⁶.
# Seeded designs take these in turn. Half of them stay plain.
VARIANTS: Mapping[str, Mapping[str, Any]] = {
    "plain": {},
    "offset": {"offset": "shift"},
    "counts": {"counts": "count"},
    "HC0": {"cov": "HC0"},
    "HC1": {"cov": "HC1"},
    "CR1": {"cluster": "site", "cov": "CR1"},
    "CR3": {"cluster": "site"},
    "ordinal": {"ordinal": True},
    "ordinal_CR1": {"ordinal": True, "offset": "shift", "cluster": "site", "cov": "CR1"},
    "matched": {"matched": "set"},
}
_CLUSTERS = (4, 20)
_SET_SIZE = 4
_ROWS_IF_SLOW = 200  # statsmodels differentiates ordinal and matched models numerically


@dataclass(frozen=True)
class Specimen:
    name: str
    formula: str
    table: pd.DataFrame
    variant: str = "plain"
    is_shipped: bool = False

    @property
    def options(self) -> Mapping[str, Any]:
        return VARIANTS[self.variant]


def shipped_problems(count: int) -> list[Specimen]:
    return [Specimen(name, formula, shipped_data(name), is_shipped=True) for name, formula in SHIPPED[:count]]


def seeded_problem(seed: int) -> Specimen:
    random = np.random.default_rng(seed)
    rows, width, outcomes = (int(random.choice(choices)) for choices in (ROWS, PREDICTORS, OUTCOMES))
    variant = list(VARIANTS)[seed // 2 % len(VARIANTS)] if seed % 2 else "plain"
    if variant.startswith(("ordinal", "matched")):
        rows, width = _ROWS_IF_SLOW, min(width, 4)
    if variant in ("offset", "matched"):  # MNLogit takes no offset
        outcomes = 2
    shared = random.choice(CORRELATIONS)
    common, own = random.normal(size=(rows, 1)), random.normal(size=(rows, width))
    x = np.sqrt(shared) * common + np.sqrt(1 - shared) * own
    eta = x @ random.normal(size=(width, outcomes - 1)) / np.sqrt(2 * width)
    if rows >= 1000 and random.random() < 0.4:
        eta[:, -1] += np.log(RARE_SHARE * (outcomes - 1))
    if random.random() < 0.5:
        origins = random.choice([0, 10, 2000], width)
        x = (x + origins) * 10.0 ** random.integers(-WIDEST_SCALE, WIDEST_SCALE + 1, width)
    table = pd.DataFrame(x, columns=[f"x{column + 1}" for column in range(width)])
    if random.random() < 0.3:
        table["group"] = random.choice(list("abc"), rows)
    formula = "y ~ " + " + ".join(table.columns)
    table = table.assign(
        y=_draw_outcomes(random, eta),
        shift=random.normal(0, 0.5, rows),
        count=random.integers(1, 4, rows),
        site=random.integers(random.choice(_CLUSTERS), size=rows),
        set=np.arange(rows) // _SET_SIZE,
    )
    return Specimen(str(seed), formula, table, variant)


def _draw_outcomes(random: np.random.Generator, eta: Array) -> Array:
    """`eta` has a row per person and a column per outcome but the baseline."""
    utilities = np.pad(eta, ((0, 0), (1, 0)))
    return np.asarray(np.argmax(utilities + random.gumbel(size=utilities.shape), axis=1))
