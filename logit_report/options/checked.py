"""The options of one fit, checked one by one and against each other."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from logit_report.errors import LogitReportError
from logit_report.options import kinds
from logit_report.options.declaration import checked, declared, defaults
from logit_report.options.of_fit import FitOptions

_KINDS = {name: option.kind for name, option in declared(FitOptions).items()}
# A role is the part that a column plays. The role "group" is a random intercept's, which the formula names.
ROLES = (*(name for name, kind in _KINDS.items() if isinstance(kind, kinds.Column)), "group")
GROUPING_ROLES = (*(name for name, kind in _KINDS.items() if isinstance(kind, kinds.GroupColumn)), "group")
CHOICES = {name: kind.choices for name, kind in _KINDS.items() if isinstance(kind, kinds.OneOf)}
_DEFAULTS = defaults(FitOptions) | {"group": None, "expected_columns": ()}


class Criterion(NamedTuple):
    """One condition of `subset`, with the words that the user gave it, if any."""

    words: str | None
    condition: str


class Options(SimpleNamespace):
    """It has one attribute for each entry of `FitOptions`, and two that are no keywords.

    `group` is the column of a random intercept, which the formula names. `expected_columns` must be in the
    table, though the model may not use them. A study file lists its headings there, so that a typo is seen.
    """

    def __init__(self, **values: Any) -> None:
        super().__init__(**_DEFAULTS | values)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Options:
        """Check the caller's keywords."""
        return cls(**checked(FitOptions, given)).with_group(None)

    @classmethod
    def keywords(cls) -> list[str]:
        return list(_KINDS)

    def changed(self, **values: Any) -> Options:
        return Options(**vars(self) | values)

    def with_group(self, group: str | None) -> Options:
        options = self.changed(group=group) if group else self
        for message, applies in options._conflicts().items():
            if applies:
                raise LogitReportError(message)
        return options

    def given(self) -> dict[str, Any]:
        """Return the options that differ from their defaults."""
        values = {name: getattr(self, name) for name in _KINDS if getattr(self, name) != _DEFAULTS[name]}
        return {name: getattr(value, "parts", value) for name, value in values.items()}

    @property
    def role_columns(self) -> dict[str, tuple[str, ...]]:
        """Map each role that is given to its columns. Only strata and clusters can have several."""
        return {role: getattr(name, "parts", (name,)) for role, name in self.roles.items()}

    @property
    def grouping_columns(self) -> list[str]:
        """List the columns whose values only name groups of rows, such as clusters and strata."""
        return [name for role in GROUPING_ROLES for name in self.role_columns.get(role, ())]

    @property
    def roles(self) -> dict[str, str]:
        """Map each role that is given to its column, or to the joint name of its columns."""
        return {role: name for role in ROLES if (name := getattr(self, role)) is not None}

    @property
    def criteria(self) -> list[Criterion]:
        return [] if self.subset is None else [Criterion(*step) for step in kinds.steps_in(self.subset)]

    @property
    def outcome_order(self) -> Sequence[Any] | None:
        return None if self.ordinal is True else self.ordinal

    @property
    def is_survey(self) -> bool:
        return bool(self.weights or self.strata or self.fpc)

    @property
    def memory_bytes(self) -> float:
        if size := kinds.bytes_in(self.memory):
            return size
        is_known = "SC_PHYS_PAGES" in getattr(os, "sysconf_names", ())
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 4 if is_known else 2e9

    def _conflicts(self) -> dict[str, object]:
        """Map each refusal's message to whether it applies."""
        is_firth, by_cluster = self.method == "firth", self.cov in ("CR1", "CR3")
        has_sandwich = self.cov or self.cluster or self.is_survey
        has_groups = self.matched or self.group
        names_outcome = self.baseline is not None or self.event is not None
        return {
            "learning_rate= belongs to solver='plain'; the default solver needs none.": (
                self.learning_rate is not None and self.solver != "plain"
            ),
            "unweighted=True counts each row once. Leave out counts= and weights=.": (
                self.unweighted and (self.counts or self.weights)
            ),
            "ordinal= orders the outcomes itself. Leave out baseline= and event=.": (
                self.ordinal and names_outcome
            ),
            "With trials= the outcome is a number of events. Leave out baseline=, event= and ordinal=.": (
                self.trials and (names_outcome or self.ordinal)
            ),
            "Firth's penalty is offered for binary and multinomial models. Leave out ordinal=.": (
                is_firth and self.ordinal
            ),
            "Firth's penalty corrects the likelihood of independent, unweighted rows. Leave out cov=, "
            "cluster=, weights=, strata=, matched= and any random intercept.": (
                is_firth and (has_sandwich or has_groups)
            ),
            "cluster=, weights= and strata= bring their own sandwich covariance. Leave out cov=.": (
                self.cov in ("HC0", "HC1", "HC3") and (self.cluster or self.is_survey)
            ),
            f"cov={self.cov!r} needs the column of clusters. Add cluster=.": by_cluster and not self.cluster,
            "cov='linearised' is for a survey. Add weights=, or choose cov='CR1' for clusters alone.": (
                self.cov == "linearised" and not self.is_survey
            ),
            "replicates= needs the full sample's weights as well. Add weights=.": (
                self.replicates and not self.weights
            ),
            "The replicate weights hold the whole design. Leave out cov=, cluster=, strata= and fpc=.": (
                self.replicates and (self.cov or self.cluster or self.strata or self.fpc)
            ),
            "replicate_scale= belongs to replicates=. Add it, or leave the scale out.": (
                self.replicate_scale and not self.replicates
            ),
            "With strata= or fpc=, the variance is linearised over the design. Leave out cov=.": (
                by_cluster and (self.strata or self.fpc)
            ),
            "matched= conditions each group's intercept away, and a random intercept estimates their spread. "
            "Choose one.": self.matched and self.group,
            "With matched= or a random intercept, the likelihood itself allows for the groups, and it takes "
            "no sampling weights. Leave out cov=, cluster=, weights=, strata= and fpc=.": (
                has_groups and has_sandwich
            ),
            "Matched sets and random intercepts need the default solver. Leave out solver=.": (
                has_groups and self.solver == "plain"
            ),
            "matched= compares cases with controls, so it needs two outcomes. Leave out ordinal=.": (
                self.matched and self.ordinal
            ),
            "impute= makes completed copies, and imputed= names those made elsewhere. Give just one.": (
                self.impute and self.imputed
            ),
            "impute= gives each observation a value of its own, so it needs one row for each. "
            "Write the rows out, and leave out counts= and trials=.": (
                self.impute and (self.counts or self.trials)
            ),
            "auxiliary= and seed= belong to impute=. Add it, or leave them out.": (
                (self.auxiliary or self.seed) and not self.impute
            ),
            "adjust= and subgroups= describe the study of one variable. Name it with exposure=.": (
                (self.adjust or self.subgroups) and not self.exposure
            ),
        }
